import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import PQueue from 'p-queue';
import { untilAborted } from '../core/abort.ts';
import { Failure } from '../core/failure.ts';
import type { Check, Checked, Verdict } from './schema-check.ts';

/** A large schema or a pattern that backtracks takes seconds, so the checks have a thread, which they use in turn. */
let thread: Worker | undefined;
const queue = new PQueue({ concurrency: 1 });

/** Gemini honours only part of JSON Schema, so every answer is validated here. A faulty schema is refused at once. */
export async function createChecker(
  given: Record<string, unknown>,
  signal: AbortSignal,
): Promise<(answer: string) => Promise<Checked>> {
  const schema = JSON.stringify(given);
  const check = async (answer?: string) => {
    const verdict = await untilAborted(signal, () => queue.add(() => inThread({ schema, answer }, signal)));
    if ('fault' in verdict) throw new Failure('invalid', `response_schema ${verdict.fault}`, { fix: verdict.fix });
    return verdict;
  };
  await check();
  return check;
}

async function inThread(check: Check, signal: AbortSignal): Promise<Verdict> {
  signal.throwIfAborted();
  // The build puts it beside this module.
  thread ??= new Worker(new URL('schema-check.cjs', import.meta.url));
  thread.unref();
  thread.postMessage(check);
  try {
    const [verdict] = await once(thread, 'message');
    return verdict;
  } catch (error) {
    thread = undefined;
    throw error;
  }
}
