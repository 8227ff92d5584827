import { AsyncResource } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Settings } from '../config/settings.ts';
import { Failure } from '../core/failure.ts';
import { count, plural } from '../core/format.ts';
import type { Job, Outcome } from '../core/job.ts';
import { LiveTask, type TaskParts, type TaskSpec } from './live-task.ts';
import { INTERRUPTED, type Task, type TaskRecords } from './records.ts';

/** Outweighs any priority that the user can give a tool. */
const FOREGROUND_PRIORITY = 1000;
/** How often the database is read for what other processes did. Nothing is read while there is no task. */
const POLL_MS = 150;
const RECENT_MS = 1000;

/** The bounded pool and queue that every question passes through. */
export class Tasks {
  readonly records: TaskRecords;
  readonly #settings: Settings;
  readonly #parts: TaskParts;
  readonly #queue: PQueue;
  readonly #live = new Map<string, LiveTask>();
  /** Also what keeps the process alive while there is a task, whose own timers are then cheaper to set. */
  #cancelPoll: NodeJS.Timeout | undefined;
  #recent: Task | undefined;
  #closed = false;

  constructor(settings: Settings, parts: TaskParts) {
    this.records = parts.records;
    this.#settings = settings;
    this.#parts = parts;
    this.#queue = new PQueue({ concurrency: settings.maxWorkers });
  }

  /** Queues the work and returns the task's id. */
  start(spec: TaskSpec, work: (job: Job) => Promise<Outcome>): string {
    const { maxWorkers, maxQueue, toolPriorities } = this.#settings;
    if (this.#closed) throw new Failure('busy', 'The server is shutting down.');
    if (this.#live.size >= maxWorkers + maxQueue) {
      throw new Failure('busy', `The queue is full: ${maxWorkers} running and ${count(maxQueue)} waiting.`, {
        fix: 'Try again shortly, cancel tasks with gemini_task, or raise GEMINI_MAX_QUEUE or GEMINI_MAX_WORKERS.',
      });
    }
    const live = new LiveTask(spec, this.#parts);
    const { id } = live.task;
    this.#live.set(id, live);
    this.#cancelPoll ??= setInterval(() => this.#cancelRequested(), POLL_MS);
    live.finished.then(() => this.#live.delete(id));

    const priority = (spec.background ? 0 : FOREGROUND_PRIORITY) + (toolPriorities[spec.tool] ?? 0);
    // The work keeps its caller's trace rather than that of the task that freed the slot.
    const context = new AsyncResource('task');
    const run = async () => live.task.status === 'queued' && context.runInAsyncScope(live.run, live, work);
    this.#queue.add(run, { priority }).catch((error: unknown) => this.#parts.log.error(Failure.from(error).message));
    if (live.task.status === 'queued') {
      live.log(`Queued behind ${plural(this.#live.size - 1, 'other task')}`);
      live.save();
    }
    return id;
  }

  /** Runs part of a task on a worker that nobody is waiting for. Undefined when there is none. */
  onIdleWorker(work: () => Promise<void>): Promise<void> | undefined {
    const { pending, size, concurrency } = this.#queue;
    return size === 0 && pending < concurrency ? this.#queue.add(work) : undefined;
  }

  get(id: string): Task {
    return this.#live.get(id)?.task ?? this.records.get(id);
  }

  /** The task once it has finished, or as it stands when `ms` pass or `signal` fires. */
  async wait(id: string, ms: number, signal?: AbortSignal, watcher?: (text: string) => void): Promise<Task> {
    const live = this.#live.get(id);
    if (!live) return this.#waitElsewhere(id, performance.now() + ms, signal, watcher);
    if (ms <= 0 || signal?.aborted) return live.task;
    return new Promise((resolve) => {
      const leave = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', leave);
        if (watcher) live.watchers.delete(watcher);
        resolve(live.task);
      };
      const timer = Number.isFinite(ms) ? setTimeout(leave, ms).unref() : undefined;
      signal?.addEventListener('abort', leave);
      if (watcher) live.watchers.add(watcher);
      if (live.task.activity) watcher?.(live.task.activity);
      live.finished.then(leave);
    });
  }

  /** Cancels a task of any process, and returns it once it has stopped or had five seconds to. */
  cancel(id: string): Promise<Task> {
    const live = this.#live.get(id);
    if (live) live.stop('cancelled', 'Cancelled.');
    else this.records.requestCancel(id);
    return this.wait(id, 5000);
  }

  /** Interrupts every task of this process. */
  async close(): Promise<void> {
    this.#closed = true;
    const tasks = [...this.#live.values()];
    for (const live of tasks) live.stop('interrupted', INTERRUPTED);
    await Promise.all(tasks.map((live) => live.finished));
  }

  async #waitElsewhere(id: string, until: number, signal?: AbortSignal, watcher?: (text: string) => void) {
    for (let seen = ''; ; ) {
      const task = this.#stored(id);
      const left = until - performance.now();
      if (task.finished !== null || left <= 0 || signal?.aborted || this.#closed) return task;
      if (task.activity !== seen) watcher?.(task.activity);
      seen = task.activity;
      await sleep(Math.min(POLL_MS, left));
    }
  }

  /** Each page of a long answer asks for the whole of it, so the last finished task is kept for a moment. */
  #stored(id: string): Task {
    if (this.#recent?.id === id) return this.#recent;
    const task = this.records.get(id);
    if (task.finished === null) return task;
    this.#recent = task;
    setTimeout(() => {
      this.#recent = undefined;
    }, RECENT_MS).unref();
    return task;
  }

  #cancelRequested(): void {
    if (this.#live.size === 0) {
      clearInterval(this.#cancelPoll);
      this.#cancelPoll = undefined;
      return;
    }
    for (const id of this.records.cancelRequests()) this.#live.get(id)?.stop('cancelled', 'Cancelled.');
  }
}
