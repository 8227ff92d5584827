import { StringDecoder } from 'node:string_decoder';
import type { GenerateContentResponse } from '@google/genai/web';
import { Failure } from '../../src/core/failure.ts';
import { parseJson } from '../../src/core/json.ts';
import { requireBounded } from './http.ts';

const BLANK_LINE = /\r\n\r\n|\n\n|\r\r/;
/** Comments and fields other than data, which proxies add. Not `^` and `.`, for which U+2028 in an answer ends a line. */
const PADDING = /(?<![^\r\n])(?::|event:|id:|retry:)[^\r\n]*/g;
/** An error object: bare or as data, in an array or inside a string. */
const ERROR = /^(?:data:)?(?:[\s[{"]|\\[nr"]){1,200}error\\?"/;
const DATA_FIELD = /(?<![^\r\n])data:/g;
const MAX_ERROR = 262_144;

/**
 * The chunks of a streamed reply. Google also writes errors into a stream, often without framing; each one is thrown
 * as `refuse` words it. The SDK's own reader drops most of those, and builds a `Response` for every chunk.
 */
export async function* readChunks(
  body: AsyncIterable<Buffer>,
  refuse: (body: string) => Failure,
): AsyncGenerator<GenerateContentResponse> {
  const decoder = new StringDecoder();
  let bytes = 0;
  let pending = '';
  let tail = '';
  const read = (raw: string) => {
    const event = raw.replace(PADDING, '').trim();
    if (ERROR.test(event)) throw refuse(event.replace(DATA_FIELD, ''));
    return event;
  };

  for await (const chunk of body) {
    bytes += chunk.length;
    requireBounded(bytes);
    const text = decoder.write(chunk);
    pending += text;
    // Looking only at what is new keeps an event of many megabytes linear.
    const recent = tail + text;
    tail = recent.slice(-3);
    if (BLANK_LINE.test(recent)) {
      const events = pending.split(BLANK_LINE);
      pending = events.pop() ?? '';
      for (const event of events) {
        const data = read(event);
        if (data.startsWith('data:')) yield JSON.parse(data.replace(DATA_FIELD, ''));
        else if (data) throw new Failure('transient', 'Google sent something other than an event stream.');
      }
    }
    // No blank line follows a bare error, and the connection may be reset or left open.
    if (pending && pending.length < MAX_ERROR && /[}\]"]\s*$/.test(tail) && parseJson(pending)) read(pending);
  }
  if (read(pending)) throw new Failure('transient', 'The stream was cut in the middle of an event.');
}
