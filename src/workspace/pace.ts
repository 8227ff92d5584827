import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 8;

/**
 * Visits each item, letting other work run between slices. Small files are read several times faster with
 * synchronous calls than through the thread pool, and this keeps a long run of them from stalling the server.
 */
export async function paced<T>(items: Iterable<T>, signal: AbortSignal | undefined, visit: (item: T) => void) {
  signal?.throwIfAborted();
  let until = performance.now() + SLICE_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() < until) continue;
    await setImmediate();
    signal?.throwIfAborted();
    until = performance.now() + SLICE_MS;
  }
}

let latest: Promise<void> = Promise.resolve();

/** Resolves in a turn of the event loop that no other caller has, so that pieces of work begun together do not add up. */
export function ownTurn(): Promise<void> {
  latest = latest.then(() => setImmediate());
  return latest;
}
