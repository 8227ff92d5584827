import type { BackendEvent } from '../../src/core/events.ts';
import { Failure } from '../../src/core/failure.ts';
import type { Attempt } from '../../src/core/request.ts';
import { finishOf } from '../google/finish.ts';
import { type Body, bodyFor } from './body.ts';
import { callsIn, demandAnswer, openConversation, responsesTo } from './conversation.ts';
import { type Client, generate } from './generate.ts';
import { ModelTurn } from './model-turn.ts';
import type { PartEncoder } from './parts.ts';
import { Meter } from './usage.ts';

export interface Runner extends Client {
  pool: string;
  encoder: PartEncoder;
}

/** Each request yields up to 65,536 tokens, so this many fill the largest context. */
const MAX_CONTINUATIONS = 16;
/** How often a model that calls tools it cannot have is told again to answer. */
const MAX_REMINDERS = 2;

/** One attempt: the model's turns, and the tool calls between them. */
export async function* run(runner: Runner, attempt: Attempt, signal: AbortSignal): AsyncGenerator<BackendEvent> {
  const route = `${runner.pool}/${attempt.model}`;
  const cited = new Set<string>();
  const { tools } = attempt;
  let reminders = 0;

  try {
    signal.throwIfAborted();
    yield { type: 'ready' };
    const contents = yield* openConversation(attempt, route, runner.encoder, signal);
    for (;;) {
      const mustAnswer = reminders > 0 || Boolean(tools?.spent());
      if (mustAnswer) demandAnswer(contents);
      const turn = new ModelTurn(cited);
      yield* takeTurn(runner, attempt, bodyFor(attempt, contents, runner.id === 'vertex', mustAnswer), turn, signal);

      const content = { role: 'model', parts: turn.parts };
      const calls = callsIn(content).map(({ name = '', args = {} }) => ({ name, args }));
      if (calls.length === 0 || turn.reason !== 'STOP') {
        const finish = finishOf(turn.reason, turn.answered && calls.length === 0);
        yield* turn.recording();
        yield { type: 'done', model: turn.model ?? attempt.model, finish };
        return;
      }

      if (!tools || mustAnswer) {
        if (++reminders > MAX_REMINDERS)
          throw new Failure('empty', 'The model kept calling tools instead of answering.');
        if (turn.answered) yield { type: 'reset' };
        const refusals = calls.map(() => 'Not run.');
        contents.push(content, responsesTo(content, refusals));
        continue;
      }

      for (const call of calls) yield { type: 'tool_call', call, writes: false };
      signal.throwIfAborted();
      const results = await Promise.all(
        calls.map(async (call) => ({ ...call, output: await tools.call(call, signal) })),
      );
      // What an interrupted tool returned must not be carried to another route as fact.
      signal.throwIfAborted();
      yield { type: 'step', step: { calls: results, native: { route, content } } };
      const outputs = results.map(({ output }) => output);
      contents.push(content, responsesTo(content, outputs));
    }
  } catch (error) {
    throw runner.http.fault(error, signal);
  }
}

/** Continues long answers here, not in the SDK, so that each request is metered and waits for the consumer. */
async function* takeTurn(
  client: Client,
  attempt: Attempt,
  body: Body,
  turn: ModelTurn,
  signal: AbortSignal,
): AsyncGenerator<BackendEvent> {
  for (let hop = 0; hop <= MAX_CONTINUATIONS; hop++) {
    if (hop > 0) yield { type: 'continuing' };
    body.continuationToken = turn.continuationToken;
    turn.reason = turn.continuationToken = undefined;
    const meter = new Meter();
    for await (const chunk of await generate(client, attempt, body, signal)) {
      // Usage comes first: the consumer may leave at any event, and the tokens are billed all the same.
      const usage = meter.advance(chunk.usageMetadata, chunk.candidates?.[0]?.groundingMetadata?.webSearchQueries);
      if (usage) yield { type: 'usage', usage };
      for (const event of turn.read(chunk)) yield event;
      signal.throwIfAborted();
    }
    if (turn.reason !== 'CONTINUATION' || !turn.continuationToken) return;
  }
}
