import type { Settings } from '../config/settings.ts';
import type { Backend } from '../core/backend.ts';
import { type Finish, type Media, NO_USAGE, type Source, type Usage } from '../core/events.ts';
import { Failure } from '../core/failure.ts';
import { oneLine } from '../core/format.ts';
import type { Job } from '../core/job.ts';
import type { Attempt } from '../core/request.ts';
import { estimateTokens } from '../core/tokens.ts';
import type { Step, ToolCall } from '../core/toolbox.ts';
import type { Tracer } from '../telemetry/tracing.ts';
import type { Ledger } from './ledger.ts';
import type { Route } from './route.ts';
import { Tab } from './tab.ts';
import { Watchdog } from './watchdog.ts';

export interface Answer {
  text: string;
  media: Media[];
  /** The model that really answered. */
  model: string;
  finish: Finish;
}

/** What outlasts a failed attempt. */
export interface Carried {
  steps: Step[];
  sources: Source[];
  /** A tool that may write has run, so the request must never be sent again. */
  wrote: boolean;
}

export interface AttemptContext {
  backend: Backend;
  route: Route;
  isFailover: boolean;
  job: Job;
  carried: Carried;
  settings: Settings;
  ledger: Ledger;
  tracer?: Tracer;
}

/** Runs one attempt under its timers. Its events feed the answer, the task log, the live stream and the ledger. */
export async function runAttempt(attempt: Attempt, context: AttemptContext): Promise<Answer> {
  const { backend, route, job, carried, settings, ledger } = context;
  const span = context.tracer?.attempt(route, context.isFailover);
  const watchdog = new Watchdog(job.signal, settings);
  const { signal } = watchdog;
  const tab = new Tab(route, ledger, job.trail);
  const media: Media[] = [];
  const sourcesBefore = carried.sources.length;
  let text = '';
  let sent = false;
  const discard = () => {
    if (text) job.stream?.(null);
    text = '';
  };

  try {
    job.signal.throwIfAborted();
    ledger.requireOpen(route, Date.now());
    for await (const event of backend.run(attempt, signal)) {
      watchdog.observe(event);
      span?.observe(event);
      switch (event.type) {
        case 'ready':
          sent = true;
          break;
        case 'text':
          if (!text) job.log('Writing the answer');
          text += event.text;
          job.stream?.(event.text);
          break;
        case 'reset':
          discard();
          break;
        case 'thought':
          job.log(`Thinking: ${oneLine(event.text.replaceAll('**', ''), 120)}`);
          break;
        case 'tool_call':
          discard();
          carried.wrote ||= event.writes;
          job.log(describeCall(event.call));
          break;
        case 'step':
          carried.steps.push(event.step);
          tab.close();
          ledger.requireOpen(route, Date.now());
          break;
        case 'continuing':
          tab.close();
          // What has been paid for is kept, and said to be incomplete.
          if (text.trim() && route.budgeted && ledger.closed(Date.now())) {
            return { text, media, model: route.model, finish: 'budget' };
          }
          ledger.requireOpen(route, Date.now());
          break;
        case 'source':
          carried.sources.push(event.source);
          break;
        case 'media':
          media.push(event.media);
          break;
        case 'progress':
          job.log(event.text);
          break;
        case 'usage':
          tab.add(event.usage);
          break;
        case 'done':
          if (!text.trim() && media.length === 0) throw new Failure('empty', 'The model gave an empty answer.');
          tab.close({ failover: context.isFailover, answeredBy: event.model });
          return { text, media, model: event.model, finish: event.finish };
      }
    }
    throw new Failure('transient', 'The answer ended before it was complete.');
  } catch (error) {
    const failure = Failure.from(signal.aborted ? signal.reason : error);
    span?.fail(failure.kind);
    // Hanging up does not stop the billing, so a request that reported nothing is charged for what it sent.
    if (route.billed && sent && tab.isBlank && (signal.aborted || text)) tab.add(estimateInput(attempt));
    if (failure.kind !== 'budget') tab.close({ failed: failure.kind !== 'cancelled' });
    discard();
    // Sources belong to the searches of this attempt, whose results the next one will not have.
    carried.sources.length = sourcesBefore;
    throw failure;
  } finally {
    span?.end();
    watchdog.stop();
  }
}

function estimateInput({ parts, history }: Attempt): Usage {
  return { ...NO_USAGE, input: estimateTokens([...history.flatMap((turn) => turn.question), ...parts]) };
}

const VERBS = new Map([
  ['read', 'Reading'],
  ['list', 'Listing'],
  ['search', 'Searching for'],
  ['git', 'Running git'],
]);

function describeCall({ name, args }: ToolCall): string {
  const subject = Object.values(args).filter((value) => typeof value === 'string');
  return oneLine(`${VERBS.get(name) ?? `Using ${name}`} ${subject.join(' ')}`, 160);
}
