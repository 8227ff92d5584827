import * as z from 'zod';
import { Failure } from '../../../src/core/failure.ts';
import type { Files, LocalFile, Readiness, RemoteFile } from '../../../src/core/remote.ts';
import { complete, type Progressing } from '../progress.ts';
import { parse, type Rest } from '../rest.ts';
import { collection, count, once, status, text } from './collection.ts';
import { type Destination, upload, waitUntil } from './upload.ts';

const MAX_FILE_BYTES = 2 ** 31;
export const MAX_LABEL = 512;

/** Files say `ACTIVE` and documents `STATE_ACTIVE`. */
export const readiness = text.transform((state): Readiness => {
  if (state.endsWith('ACTIVE')) return 'active';
  return state.endsWith('FAILED') ? 'failed' : 'processing';
});

const shape = z
  .object({
    name: z.string(),
    displayName: text,
    uri: text,
    mimeType: text,
    sizeBytes: count,
    state: readiness,
    expirationTime: z.string().optional(),
    error: status,
  })
  .transform(
    ({ displayName, sizeBytes, expirationTime, error, ...file }): RemoteFile => ({
      ...file,
      label: displayName,
      bytes: sizeBytes,
      expires: expirationTime,
      error: error?.message,
    }),
  );

export function createFiles(rest: Rest): Files {
  return {
    ...collection(rest, { path: 'files', shape, pageSize: 100 }),
    upload: (file, call) =>
      complete(
        uploadFile(rest, file, call.signal, (request) => once('file', request)),
        call,
      ),
  };
}

export async function* uploadFile(
  rest: Rest,
  local: LocalFile,
  signal: AbortSignal,
  finalize?: Destination['finalize'],
): Progressing<RemoteFile> {
  const metadata = { file: { displayName: local.label.slice(-MAX_LABEL), mimeType: local.mimeType } };
  const reply = yield* upload(rest, local, { path: 'files', metadata, maxBytes: MAX_FILE_BYTES, finalize }, signal);
  const sent = parse(z.object({ file: shape }), reply).file;
  const refresh = () => rest.call(sent.name, shape, { signal });
  const file = yield* waitUntil(local.label, sent, ({ state }) => state !== 'processing', refresh, signal);
  if (file.state === 'active') return file;
  throw unprocessable(rest, local, file.error);
}

export function unprocessable(rest: Rest, { label, mimeType }: LocalFile, reason: string | undefined): Failure {
  return new Failure('invalid', `Google could not process ${label}: ${rest.http.quote(reason || 'no reason given.')}`, {
    fix: `Check that it is a valid ${mimeType} file.`,
  });
}
