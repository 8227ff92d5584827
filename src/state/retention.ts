import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from './connection.ts';
import type { Store } from './store.ts';

/** Deleted text is overwritten, so its size decides how long a transaction keeps other calls and processes waiting. */
const BATCH_BYTES = 2 * 1024 * 1024;
const ROW_BYTES = 8 * 1024;
/** Another process waits for the lock by polling, and would miss a shorter gap. */
const PAUSE_MS = 10;
const IDS_AT_ONCE = 5000;

interface Kind {
  /** Queries: by a cutoff, and by an id. */
  old: string;
  bytes: string;
  remove(db: Connection, id: string): void;
}

const TASKS: Kind = {
  old: 'SELECT id FROM tasks WHERE finished < ?',
  bytes: 'SELECT total(octet_length(outcome)) AS bytes FROM tasks WHERE id = ?',
  remove(db, id) {
    db.run('DELETE FROM task_logs WHERE task = ?', id);
    db.run('DELETE FROM tasks WHERE id = ?', id);
  },
};

const SESSIONS: Kind = {
  old: 'SELECT id FROM sessions WHERE updated < ?',
  bytes: `SELECT total(octet_length(prompt) + octet_length(answer) + octet_length(attachments)) AS bytes
    FROM turns WHERE session = ?`,
  remove(db, id) {
    db.run('DELETE FROM turns WHERE session = ?', id);
    db.run('DELETE FROM session_locks WHERE session = ?', id);
    db.run('DELETE FROM sessions WHERE id = ?', id);
  },
};

/** Deletes the tasks that finished, and the sessions last used, before `cutoff`. */
export async function prune(store: Store, cutoff: number, signal: AbortSignal): Promise<void> {
  for (const kind of [TASKS, SESSIONS]) {
    // A session may be taken up again while it waits its turn.
    const remove: Kind['remove'] = (db, id) => db.get(`${kind.old} AND id = ?`, cutoff, id) && kind.remove(db, id);
    while (!signal.aborted) {
      const rows = store.read((db) => db.all<{ id: string }>(`${kind.old} LIMIT ${IDS_AT_ONCE}`, cutoff));
      const ids = rows.map(({ id }) => id);
      if (ids.length === 0) break;
      await inBatches(store, { ...kind, remove }, ids, signal);
    }
  }
}

/** Each goes whole or not at all, with the tasks that produced its turns, since those hold copies of its answers. */
export function deleteSessions(store: Store, ids: readonly string[]): Promise<void> {
  const remove: Kind['remove'] = (db, id) => {
    const turns = db.all<{ task: string }>('SELECT task FROM turns WHERE session = ?', id);
    for (const { task } of turns) TASKS.remove(db, task);
    SESSIONS.remove(db, id);
  };
  return inBatches(store, { ...SESSIONS, remove }, ids);
}

async function inBatches(store: Store, kind: Kind, ids: readonly string[], signal?: AbortSignal): Promise<void> {
  let from = 0;
  let bytes = 0;
  for (const [at, id] of ids.entries()) {
    if (signal?.aborted) return;
    bytes += ROW_BYTES + (store.read((db) => db.get<{ bytes: number }>(kind.bytes, id))?.bytes ?? 0);
    const isFull = bytes >= BATCH_BYTES;
    if (!isFull && at < ids.length - 1) continue;
    const batch = ids.slice(from, at + 1);
    store.write((db) => {
      for (const each of batch) kind.remove(db, each);
    });
    [from, bytes] = [at + 1, 0];
    if (isFull) await sleep(PAUSE_MS);
  }
}
