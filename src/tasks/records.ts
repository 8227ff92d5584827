import { Failure } from '../core/failure.ts';
import { oneLine } from '../core/format.ts';
import type { Outcome } from '../core/job.ts';
import type { Trail } from '../core/trail.ts';
import type { Owners } from '../state/owners.ts';
import type { Store } from '../state/store.ts';

export type TaskStatus = 'queued' | 'running' | 'done' | 'failed' | 'cancelled' | 'interrupted';

export interface TaskSummary {
  id: string;
  tool: string;
  title: string;
  status: TaskStatus;
  created: number;
  started: number | null;
  finished: number | null;
  trail: Trail;
  /** The last line of its log. */
  activity: string;
}

export interface Task extends TaskSummary {
  /** The answer, or for a task that ended without one, the explanation. */
  outcome?: Outcome;
}

export interface LogLine {
  line: number;
  at: number;
  text: string;
}

/** A log keeps its latest lines, each cut to this length. */
export const LOG_LINES = 500;
export const LOG_LINE_CHARACTERS = 400;

export const INTERRUPTED = 'The server stopped before this task finished.\nAsk again to get an answer.';

type Row = Omit<TaskSummary, 'trail'> & { trail: string; outcome?: string | null };

const SUMMARY = `id, tool, title, status, created, started, finished, trail,
  coalesce((SELECT text FROM task_logs WHERE task = id ORDER BY line DESC LIMIT 1), '') AS activity`;

/** Tasks and their logs in the database, where every process can see them. */
export class TaskRecords {
  readonly #store: Store;
  readonly #owners: Owners;

  constructor(store: Store, owners: Owners) {
    this.#store = store;
    this.#owners = owners;
  }

  /** Writes a task of this process as it stands now, with the log lines added since the last time. */
  save(task: Task, lines: readonly LogLine[]): void {
    const { id, tool, title, status, created, started, finished } = task;
    const outcome = task.outcome ? JSON.stringify(task.outcome) : null;
    const values = [id, tool, title, status, this.#owners.claim(), created, started, finished];
    const trail = JSON.stringify(task.trail);
    this.#store.stage((db) => {
      db.run(
        `INSERT INTO tasks VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET status = excluded.status,
         started = excluded.started, finished = excluded.finished, trail = excluded.trail, outcome = excluded.outcome`,
        ...[...values, trail, outcome],
      );
      for (const { line, at, text } of lines) db.run('INSERT INTO task_logs VALUES (?, ?, ?, ?)', id, line, at, text);
      const overflow = (lines.at(-1)?.line ?? 0) - LOG_LINES;
      if (overflow > 0) db.run('DELETE FROM task_logs WHERE task = ? AND line <= ?', id, overflow);
    });
    this.#store.commit();
  }

  get(id: string): Task {
    const sql = `SELECT ${SUMMARY}, outcome FROM tasks WHERE id = ?`;
    // A copy of an unfinished task would never finish.
    const subject = { id, where: { tasks: 'id = ? AND finished IS NOT NULL' } };
    const read = () => this.#store.read((db) => db.get<Row>(sql, id), subject);
    let row = read();
    if (row?.finished === null && this.markInterrupted()) row = read();
    if (row) return { ...toSummary(row), outcome: row.outcome ? JSON.parse(row.outcome) : undefined };
    throw (
      this.#store.fault ??
      new Failure('invalid', `There is no task "${oneLine(id, 60)}"; it may have expired.`, {
        fix: 'List the tasks with gemini_task (action "list") or: gemini-mcp tasks',
      })
    );
  }

  /** Unfinished tasks, then the latest finished ones. */
  list(limit: number): TaskSummary[] {
    this.markInterrupted();
    const rows = this.#store.read((db) => [
      ...db.all<Row>(`SELECT ${SUMMARY} FROM tasks WHERE finished IS NULL ORDER BY created LIMIT ?`, limit),
      ...db.all<Row>(`SELECT ${SUMMARY} FROM tasks WHERE finished IS NOT NULL ORDER BY finished DESC LIMIT ?`, limit),
    ]);
    return rows.slice(0, limit).map(toSummary);
  }

  /** Tasks that are running and waiting, in all processes. */
  counts(): { running: number; queued: number } {
    this.markInterrupted();
    const sql = `SELECT total(status = 'running') AS running, total(status = 'queued') AS queued
      FROM tasks WHERE finished IS NULL`;
    return { running: 0, queued: 0, ...this.#store.read((db) => db.get<{ running: number; queued: number }>(sql)) };
  }

  log(id: string, afterLine = 0): LogLine[] {
    const sql = 'SELECT line, at, text FROM task_logs WHERE task = ? AND line > ? ORDER BY line';
    return this.#store.read((db) => db.all<LogLine>(sql, id, afterLine));
  }

  /** Asks the owning process to cancel. */
  requestCancel(id: string): void {
    this.#store.write((db) => db.run('UPDATE tasks SET cancelling = 1 WHERE id = ? AND finished IS NULL', id));
  }

  cancelRequests(): string[] {
    const sql = 'SELECT id FROM tasks WHERE finished IS NULL AND cancelling';
    return this.#store.read((db) => db.all<{ id: string }>(sql)).map(({ id }) => id);
  }

  /** Closes the unfinished tasks of processes that have died. True if there were any. */
  markInterrupted(): boolean {
    const dead = this.#store
      .read((db) => db.all<{ owner: string }>('SELECT DISTINCT owner FROM tasks WHERE finished IS NULL'))
      .filter(({ owner }) => !this.#owners.isAlive(owner));
    const outcome = JSON.stringify({ text: INTERRUPTED, notes: [] } satisfies Outcome);
    const now = Date.now();
    const sql =
      "UPDATE tasks SET status = 'interrupted', finished = ?, outcome = ? WHERE finished IS NULL AND owner = ?";
    for (const { owner } of dead) this.#store.write((db) => db.run(sql, now, outcome, owner));
    return dead.length > 0;
  }
}

function toSummary({ outcome: _, trail, ...row }: Row): TaskSummary {
  return { ...row, trail: JSON.parse(trail) };
}
