import { codeOf, Failure, messageOf } from '../core/failure.ts';
import type { Log } from '../core/log.ts';
import { Connection, IN_MEMORY, LOCK_WAIT_MS, type Value } from './connection.ts';
import { resultCodeOf } from './migrate.ts';

type Work<T> = (connection: Connection) => T;

/** The rows that belong to one id, as a condition on each table with the id as its parameter. */
export interface Subject {
  id: string;
  where: Record<string, string>;
}

const RETRY_DISK_MS = 1000;
/** A lock that has outlasted one full wait does not get to stall the server again. */
const RETRY_LOCK_WAIT_MS = 20;
/** Bounds memory while the disk stays unusable; later writes live only as long as the process. */
const MOST_PENDING_WRITES = 20_000;

/** SQLite's primary result codes for a file that is locked, read-only, damaged, full or unreachable. */
const STORAGE_CODES = new Set([3, 5, 6, 8, 10, 11, 13, 14, 15, 26]);

/**
 * The database, opened on first use. When the disk fails, work goes on in memory and `fault` says why; the
 * writes are replayed once the disk works again. The file is never replaced or repaired.
 */
export class Store {
  readonly path: string;
  readonly #log: Log;
  #disk: Connection | undefined;
  #outage: { fault: Failure; tried: number; memory: Connection; pending: Work<unknown>[] } | undefined;
  #retry: NodeJS.Timeout | undefined;
  readonly #staged: Work<unknown>[] = [];

  constructor(path: string, log: Log) {
    this.path = path;
    this.#log = log;
  }

  /** Why what is written now does not reach the disk, as of the last use. */
  get fault(): Failure | undefined {
    this.commit();
    return this.#outage?.fault;
  }

  /** Work that goes on in memory finds the rows of `subject` there, as long as the disk can still be read. */
  read<T>(work: Work<T>, subject?: Subject): T {
    return this.#use(work, subject);
  }

  /** One transaction. `work` may run again later, so it must have no effect outside the database. */
  write<T>(work: Work<T>, subject?: Subject): T {
    const result = this.#use((connection) => connection.transaction(() => work(connection)), subject);
    if (this.#outage && this.#outage.pending.length < MOST_PENDING_WRITES) this.#outage.pending.push(work);
    return result;
  }

  /**
   * A write that waits for company, so that an answer's usage, turn and task cost one transaction. It is made at the
   * next `commit` or other use of the store, and at the latest before the event loop turns.
   */
  stage(work: Work<unknown>): void {
    if (this.#staged.push(work) === 1) process.nextTick(() => this.commit());
  }

  commit(): void {
    if (this.#staged.length === 0) return;
    const writes = this.#staged.splice(0);
    try {
      this.write((connection) => {
        for (const write of writes) write(connection);
      });
    } catch {
      // All were rolled back. Each is now made whole or not at all, without taking the others with it.
      for (const write of writes) this.#orLose(() => this.write(write));
    }
  }

  /** Brings `fault` up to date. Only a write that reaches the file shows that the disk takes one. */
  tryWriting(): void {
    this.write((db) => db.touch());
  }

  /** What is wrong with the file, including damage that no call has met yet. This reads all of it. */
  examine(): Failure | undefined {
    const verdict = this.read((db) => db.get<{ quick_check: string }>('PRAGMA quick_check(1)'))?.quick_check;
    if (verdict !== 'ok') return storageFault(this.path, 'it is damaged');
    this.tryWriting();
    return this.fault;
  }

  /** Empties the write-ahead log, where deleted text would otherwise linger. */
  scrub(): void {
    this.#use((connection) => connection.get('PRAGMA wal_checkpoint(TRUNCATE)'));
  }

  close(): void {
    this.commit();
    this.#flush();
    clearTimeout(this.#retry);
    this.#disk?.close();
    this.#disk = undefined;
  }

  #use<T>(work: Work<T>, subject?: Subject): T {
    this.commit();
    if (!this.#outage || performance.now() - this.#outage.tried > RETRY_DISK_MS) {
      const done = this.#tryDisk(work);
      if (done) return done.result;
    }
    if (!this.#outage) throw new Failure('internal', 'The state is neither on disk nor in memory.');
    if (subject) this.#recall(subject, this.#outage.memory);
    return work(this.#outage.memory);
  }

  #flush(): void {
    if (this.#outage?.pending.length) this.#tryDisk(() => {});
  }

  #tryDisk<T>(work: Work<T>): { result: T } | undefined {
    clearTimeout(this.#retry);
    try {
      this.#disk ??= new Connection(this.path, this.#outage ? RETRY_LOCK_WAIT_MS : LOCK_WAIT_MS);
      const disk = this.#disk;
      if (this.#outage) {
        const { pending, memory } = this.#outage;
        disk.transaction(() => {
          for (const write of pending) this.#orLose(() => write(disk));
        });
        memory.close();
        this.#outage = undefined;
        disk.get(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
        this.#log.info('The state database works again', { path: this.path });
      }
      return { result: work(disk) };
    } catch (error) {
      if (this.#disk && !isStorageError(error)) throw error;
      this.#disk?.close();
      this.#disk = undefined;
      const fault = error instanceof Failure ? error : storageFault(this.path, error);
      if (!this.#outage) this.#log.warn(fault.explain());
      const { memory = new Connection(IN_MEMORY), pending = [] } = this.#outage ?? {};
      this.#outage = { fault, tried: performance.now(), memory, pending };
      // Other processes may be waiting for what is pending, and this one may be killed before its next call.
      this.#retry = setTimeout(() => this.#flush(), RETRY_DISK_MS).unref();
      return undefined;
    }
  }

  /** A write that no longer fits what is on disk must not keep the others from it. */
  #orLose(write: () => unknown): void {
    try {
      write();
    } catch (error) {
      if (isStorageError(error)) throw error;
      this.#log.warn(`A change to the state database is lost: ${messageOf(error)}`);
    }
  }

  #recall({ id, where }: Subject, memory: Connection): void {
    const queries = Object.entries(where).map(([table, condition]) => ({
      table,
      sql: `SELECT * FROM ${table} WHERE ${condition}`,
    }));
    if (queries.some(({ sql }) => memory.get(sql, id))) return;
    let disk: Connection | undefined;
    try {
      disk = new Connection(this.path, RETRY_LOCK_WAIT_MS);
      memory.transaction(() => {
        for (const { table, sql } of queries) {
          for (const row of disk?.all<Record<string, Value>>(sql, id) ?? []) {
            const values = Object.values(row);
            memory.run(`INSERT INTO ${table} VALUES (${values.map(() => '?')})`, ...values);
          }
        }
      });
    } catch {
      // The work finds nothing, and its caller reports `fault`.
    } finally {
      disk?.close();
    }
  }
}

function isStorageError(error: unknown): boolean {
  return STORAGE_CODES.has(resultCodeOf(error) ?? 0);
}

function storageFault(path: string, error: unknown): Failure {
  const cause = codeOf(error)?.startsWith('E') && !isStorageError(error) ? codeOf(error) : messageOf(error);
  return new Failure('storage', `The state database ${path} cannot be used (${cause}).`, {
    fix: 'Free some space, correct its permissions, close what locks it, move it aside if it is damaged, or set GEMINI_MCP_HOME to another folder.',
  });
}
