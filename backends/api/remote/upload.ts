import { type FileHandle, open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, Failure } from '../../../src/core/failure.ts';
import type { LocalFile } from '../../../src/core/remote.ts';
import { errorText } from '../http.ts';
import type { Progressing } from '../progress.ts';
import type { Rest } from '../rest.ts';

/** The service takes pieces only in multiples of this. */
const PIECE_BYTES = 8 * 1024 * 1024;
const FIRST_POLL_MS = 100;
const SLOWEST_POLL_MS = 5000;
const MOST_FAULTS_IN_A_ROW = 5;
const LONGEST_WAIT_MS = 30 * 60_000;

export interface Destination {
  path: string;
  metadata: object;
  maxBytes: number;
  /** Wraps the request that makes the object exist. */
  finalize?: (request: Promise<unknown>) => Promise<unknown>;
}

/** Google's resumable upload, through one buffer whatever the size of the file. Returns the last reply. */
export async function* upload(rest: Rest, file: LocalFile, to: Destination, signal: AbortSignal): Progressing<unknown> {
  const { size, mtimeMs } = await withFile(file, (handle) => handle.stat());
  if (size > to.maxBytes) {
    throw new Failure('too_large', `${file.label} is over Google's limit of ${to.maxBytes / 2 ** 20} MB.`, {
      fix: 'Split the file, or leave it out.',
    });
  }
  const session = await startSession(rest, file, size, to, signal);
  const buffer = Buffer.allocUnsafe(Math.min(size, PIECE_BYTES));
  for (let offset = 0; ; offset += PIECE_BYTES) {
    yield { type: 'progress', text: `Uploading ${file.label}: ${Math.floor((100 * offset) / (size || 1))}%` };
    const body = buffer.subarray(0, Math.min(PIECE_BYTES, size - offset));
    const intact = await withFile(file, async (handle) => {
      const { bytesRead } = await handle.read(body, 0, body.length, offset);
      return bytesRead === body.length && (await handle.stat()).mtimeMs === mtimeMs;
    });
    if (!intact) throw new Failure('invalid', `${file.label} changed while it was being uploaded.`);
    const last = offset + PIECE_BYTES >= size;
    const headers = {
      'x-goog-upload-command': last ? 'upload, finalize' : 'upload',
      'x-goog-upload-offset': `${offset}`,
    };
    const request = rest.json(session, { method: 'POST', headers, body, signal });
    if (last) return await (to.finalize?.(request) ?? request);
    await request;
  }
}

/**
 * Asks again, less and less often, until the service has finished with an upload. The upload exists by now, so no
 * fault here may look like a reason to send it again.
 */
export async function* waitUntil<T>(
  label: string,
  first: T,
  finished: (state: T) => boolean,
  refresh: () => Promise<T>,
  signal: AbortSignal,
): Progressing<T> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  const unknown = (problem: string) =>
    new Failure('outcome_unknown', `${label} was sent, but may or may not become usable. ${problem}`, {
      fix: 'Look for it in the list before sending it again.',
    });
  let state = first;
  let faults = 0;
  for (let delay = FIRST_POLL_MS; !finished(state); delay = Math.min(delay * 2, SLOWEST_POLL_MS)) {
    if (Date.now() > deadline) throw unknown('Google is still processing it after 30 minutes.');
    yield { type: 'progress', text: `Google is processing ${label}` };
    await sleep(delay, undefined, { signal }).catch(() => {
      throw Failure.from(signal.reason);
    });
    try {
      state = await refresh();
      faults = 0;
    } catch (error) {
      const failure = Failure.from(error);
      if (signal.aborted || failure.kind === 'remote_missing') throw failure;
      if (++faults > MOST_FAULTS_IN_A_ROW) throw unknown(failure.message);
    }
  }
  return state;
}

async function startSession(rest: Rest, file: LocalFile, size: number, to: Destination, signal: AbortSignal) {
  const start = rest.url(to.path, 'upload/');
  const headers = {
    'x-goog-upload-protocol': 'resumable',
    'x-goog-upload-command': 'start',
    'x-goog-upload-header-content-length': `${size}`,
    'x-goog-upload-header-content-type': file.mimeType,
  };
  const reply = await rest.send(start, { method: 'POST', headers, body: to.metadata, signal });
  // Read to its end, which frees the connection.
  await errorText(reply);
  const named = String(reply.headers['x-goog-upload-url']);
  if (!URL.canParse(named)) throw new Failure('transient', 'Google did not say where to upload the file.');
  // Behind a gateway the reply still names Google's own host.
  const { pathname, search } = new URL(named);
  return new URL(start.origin + pathname + search);
}

/** Holds no descriptor between pieces, so an upload that is abandoned there leaves nothing open. */
async function withFile<T>(file: LocalFile, use: (handle: FileHandle) => Promise<T>): Promise<T> {
  try {
    const handle = await open(file.path);
    return await use(handle).finally(() => handle.close());
  } catch (error) {
    throw new Failure('invalid', `Cannot read ${file.label} (${codeOf(error)}).`);
  }
}
