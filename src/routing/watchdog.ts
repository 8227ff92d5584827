import type { Settings } from '../config/settings.ts';
import type { BackendEvent } from '../core/events.ts';
import { Failure } from '../core/failure.ts';
import { duration } from '../core/format.ts';

/** Several times what a model can write, so only a stream that would never end reaches these. */
const MAX_STREAM_CHARACTERS = 20_000_000;
const MAX_STREAM_EVENTS = 200_000;
const MAX_STREAM_MEDIA_BYTES = 200 * 1024 * 1024;

/** Aborts an attempt that does not start, falls silent or never ends, and one whose task is aborted. */
export class Watchdog {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #task: AbortSignal;
  readonly #idleMs: number;
  readonly #seen = { events: 0, characters: 0, mediaBytes: 0 };
  #timer: NodeJS.Timeout;
  #tool: string | undefined;

  constructor(task: AbortSignal, { startupTimeout, timeout }: Settings) {
    this.#task = task;
    this.#idleMs = timeout;
    task.addEventListener('abort', this.#follow);
    this.#timer = setTimeout(
      () => this.#expire('The backend did not start within', startupTimeout, 'GEMINI_STARTUP_TIMEOUT'),
      startupTimeout,
    );
  }

  /** Throws once the stream has gone on too long. Every event resets the idle timer, so nothing else would stop it. */
  observe(event: BackendEvent): void {
    if (event.type === 'ready') this.#awaitOutput();
    else this.#timer.refresh();
    if (event.type === 'tool_call') this.#tool = event.call.name;
    if (event.type === 'step' || event.type === 'text') this.#tool = undefined;
    const seen = this.#seen;
    if (event.type !== 'usage') seen.events++;
    if ('text' in event) seen.characters += event.text.length;
    if (event.type === 'media') seen.mediaBytes += event.media.data.length;
    if (
      seen.events > MAX_STREAM_EVENTS ||
      seen.characters > MAX_STREAM_CHARACTERS ||
      seen.mediaBytes > MAX_STREAM_MEDIA_BYTES
    ) {
      const message = "The model's output went on without end, and was stopped.";
      this.#controller.abort(new Failure('output_cap', message, { fix: 'Ask again. If you use a gateway, check it.' }));
      this.signal.throwIfAborted();
    }
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#task.removeEventListener('abort', this.#follow);
  }

  readonly #follow = () => this.#controller.abort(this.#task.reason);

  #awaitOutput(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      const what = this.#tool ? `The tool ${this.#tool} gave no result for` : 'The model sent nothing for';
      this.#expire(what, this.#idleMs, 'GEMINI_TIMEOUT');
    }, this.#idleMs);
  }

  #expire(what: string, ms: number, setting: string): void {
    this.#controller.abort(
      new Failure('timeout', `${what} ${duration(ms)}.`, { fix: `To wait longer, raise ${setting}.` }),
    );
  }
}
