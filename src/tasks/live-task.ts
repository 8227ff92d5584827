import { Failure } from '../core/failure.ts';
import { duration, oneLine } from '../core/format.ts';
import type { Job, Outcome } from '../core/job.ts';
import type { Log } from '../core/log.ts';
import { emptyTrail } from '../core/trail.ts';
import { newId } from '../state/ids.ts';
import type { Redact } from '../telemetry/redact.ts';
import { LOG_LINE_CHARACTERS, type LogLine, type Task, type TaskRecords, type TaskStatus } from './records.ts';

export interface TaskSpec {
  tool: string;
  title: string;
  background: boolean;
  /** Counted from when it leaves the queue. */
  timeoutMs: number;
  stream?: Job['stream'];
}

export interface TaskParts {
  records: TaskRecords;
  redact: Redact;
  log: Log;
}

/** Log lines wait this long for company, so that a quick question writes its log in one go. */
const SAVE_DELAY_MS = 25;
/** Lets the request leave first, so that the row is written while Google is at work. Nobody has the task's id yet. */
const FIRST_SAVE_MS = 5;

/** A task of this process, from the queue to its stored result. */
export class LiveTask {
  readonly task: Task;
  /** Never rejects. */
  readonly finished: Promise<Task>;
  readonly watchers = new Set<(text: string) => void>();
  readonly #spec: TaskSpec;
  readonly #parts: TaskParts;
  readonly #controller = new AbortController();
  #resolve: (task: Task) => void = () => {};
  #ending: TaskStatus = 'failed';
  #lines = 0;
  #unsaved: LogLine[] = [];
  #saveTimer: NodeJS.Timeout | undefined;

  constructor(spec: TaskSpec, parts: TaskParts) {
    this.#spec = spec;
    this.#parts = parts;
    this.task = {
      id: newId('t'),
      tool: spec.tool,
      title: oneLine(parts.redact(spec.title), 80),
      status: 'queued',
      created: Date.now(),
      started: null,
      finished: null,
      trail: emptyTrail(),
      activity: '',
    };
    this.finished = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  async run(work: (job: Job) => Promise<Outcome>): Promise<void> {
    const { task } = this;
    const { timeoutMs, background, stream } = this.#spec;
    const { signal } = this.#controller;
    task.status = 'running';
    task.started = Date.now();
    if (background) this.save();
    else this.#saveTimer ??= setTimeout(() => this.save(), FIRST_SAVE_MS).unref();
    const timer = setTimeout(() => {
      const fix = 'To allow longer, raise timeout_seconds or GEMINI_MCP_TOOL_TIMEOUTS.';
      this.#controller.abort(new Failure('timeout', `No answer within ${duration(timeoutMs)}.`, { fix }));
    }, timeoutMs).unref();
    const log = (text: string) => this.log(text);
    try {
      const deadline = task.started + timeoutMs;
      this.#finish('done', await work({ id: task.id, signal, deadline, background, trail: task.trail, log, stream }));
    } catch (error) {
      const failure = Failure.from(signal.aborted && !(error instanceof Failure) ? signal.reason : error);
      if (failure.kind === 'internal') {
        const stack = failure.cause instanceof Error ? failure.cause.stack : undefined;
        this.#parts.log.error(failure.message, { task: task.id, stack });
      }
      this.#finish(this.#ending, { text: failure.explain(), notes: [] });
    } finally {
      clearTimeout(timer);
    }
  }

  stop(status: 'cancelled' | 'interrupted', message: string): void {
    if (this.#controller.signal.aborted) return;
    this.#ending = status;
    this.#controller.abort(new Failure('cancelled', message));
    if (this.task.status === 'queued') this.#finish(status, { text: message, notes: [] });
  }

  log(message: string): void {
    const text = oneLine(this.#parts.redact(message), LOG_LINE_CHARACTERS);
    if (this.task.finished !== null || text === this.task.activity) return;
    this.task.activity = text;
    this.#unsaved.push({ line: ++this.#lines, at: Date.now(), text });
    this.#saveTimer ??= setTimeout(() => this.save(), SAVE_DELAY_MS).unref();
    this.#parts.log.debug(text, { task: this.task.id });
    for (const watcher of this.watchers) watcher(text);
  }

  save(): void {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    this.#parts.records.save(this.task, this.#unsaved.splice(0));
  }

  #finish(status: TaskStatus, outcome: Outcome): void {
    const { task } = this;
    const { redact } = this.#parts;
    this.watchers.clear();
    this.log(status === 'done' ? 'Done' : status === 'failed' ? `Failed: ${outcome.text}` : outcome.text);
    task.status = status;
    task.finished = Date.now();
    task.outcome = { ...outcome, text: redact(outcome.text), notes: outcome.notes.map(redact) };
    this.#resolve(task);
    this.save();
  }
}
