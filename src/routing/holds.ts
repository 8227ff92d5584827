import type { Connection } from '../state/connection.ts';
import type { Store } from '../state/store.ts';
import { covers, type Hold, type Route, stateOf } from './route.ts';
import { settle, type Verdict } from './settle.ts';

/** The holds, shared through the database with every other process of this user. */
export class Holds {
  readonly #store: Store;
  #emptyAt = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  all(): Hold[] {
    const holds = this.#store.read(readHolds);
    this.#emptyAt = holds.length === 0 ? Date.now() : 0;
    return holds;
  }

  record(verdict: Verdict, now: number): void {
    // The usual case: nothing was held when it began, and a success leaves newer holds alone.
    if (!verdict.failure && this.#emptyAt >= verdict.startedAt) return;
    if (!verdict.failure && !this.all().some((hold) => covers(hold, verdict.route))) return;
    this.#store.write((db) => writeHolds(db, settle(readHolds(db), verdict, now)));
  }

  /** Makes the attempt starting `now` the route's one trial. False when another request got there first. */
  claimTrial(route: Route, now: number): boolean {
    return this.#store.write((db) => {
      const holds = readHolds(db);
      const due = holds.filter((hold) => covers(hold, route) && stateOf(hold, now) === 'due');
      writeHolds(
        db,
        holds.map((hold) => (due.includes(hold) ? { ...hold, trial: now } : hold)),
      );
      return due.length > 0;
    });
  }
}

function readHolds(db: Connection): Hold[] {
  return db.all<Hold>('SELECT * FROM holds');
}

function writeHolds(db: Connection, holds: readonly Hold[]): void {
  db.run('DELETE FROM holds');
  for (const { pool, model, kind, reason, fix, since, until, strikes, trial } of holds) {
    db.run(
      'INSERT INTO holds VALUES (?,?,?,?,?,?,?,?,?)',
      pool,
      model,
      kind,
      reason,
      fix,
      since,
      until,
      strikes,
      trial,
    );
  }
}
