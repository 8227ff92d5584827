import type { Step, ToolCall } from './toolbox.ts';

/** Tokens. `cached` is part of `input`; `thoughts` is not part of `output`. */
export interface Usage {
  input: number;
  output: number;
  cached: number;
  thoughts: number;
  searches: number;
}

export const NO_USAGE: Usage = { input: 0, output: 0, cached: 0, thoughts: 0, searches: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cached: a.cached + b.cached,
    thoughts: a.thoughts + b.thoughts,
    searches: a.searches + b.searches,
  };
}

export interface Source {
  title: string;
  uri: string;
}

export interface Media {
  mimeType: string;
  data: Uint8Array;
}

/**
 * `length`: the output cap cut the answer. `tool_limit`: the service stopped the model's tool calls.
 * `budget`: the failover budget did not allow the request for the rest.
 * `unconfirmed`: the answer ended, but the backend could not see why.
 */
export type Finish = 'stop' | 'length' | 'tool_limit' | 'budget' | 'unconfirmed';

export function isIncomplete(finish: Finish): boolean {
  return finish !== 'stop' && finish !== 'unconfirmed';
}

/** What one attempt emits. It ends with `done`, or by throwing a `Failure`. */
export type BackendEvent =
  /** The backend is up and the question is on its way: the start-up timer gives way to the idle timer. */
  | { type: 'ready' }
  | { type: 'text'; text: string }
  /** The text so far is void. */
  | { type: 'reset' }
  | { type: 'thought'; text: string }
  /** A tool is about to run. Text before it was commentary, not the answer. `writes` ends all failover. */
  | { type: 'tool_call'; call: ToolCall; writes: boolean }
  /** A round of lent tools finished. It is handed to later attempts in `Request.steps`. */
  | { type: 'step'; step: Step }
  /** The answer has reached the cap of one request, and another is about to be sent for the rest. */
  | { type: 'continuing' }
  | { type: 'source'; source: Source }
  | { type: 'media'; media: Media }
  /** Work other than the model's, such as an upload, is advancing. */
  | { type: 'progress'; text: string }
  /** Tokens used since the last such event, sent for failed requests too whenever they are known. */
  | { type: 'usage'; usage: Usage }
  /** `model` is the one that really answered. */
  | { type: 'done'; model: string; finish: Finish };
