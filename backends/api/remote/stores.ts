import * as z from 'zod';
import type { LocalFile, Store, StoreDocument, Stores } from '../../../src/core/remote.ts';
import { complete, type Progressing } from '../progress.ts';
import { parse, type Rest } from '../rest.ts';
import { collection, count, nameIn, once, status, text } from './collection.ts';
import { MAX_LABEL, readiness, unprocessable } from './files.ts';
import { upload, waitUntil } from './upload.ts';

const path = 'fileSearchStores';
const pageSize = 20;
/** Without it, the service deletes only what is empty. */
const deleteQuery = '?force=true';
const MAX_DOCUMENT_BYTES = 100 * 2 ** 20;

const shape = z
  .object({
    name: z.string(),
    displayName: text,
    sizeBytes: count,
    activeDocumentsCount: count,
    pendingDocumentsCount: count,
    failedDocumentsCount: count,
  })
  .transform(
    (store): Store => ({
      name: store.name,
      label: store.displayName,
      bytes: store.sizeBytes,
      documents: {
        active: store.activeDocumentsCount,
        processing: store.pendingDocumentsCount,
        failed: store.failedDocumentsCount,
      },
    }),
  );

const document = z
  .object({
    name: z.string(),
    displayName: text,
    sizeBytes: count,
    state: readiness,
    customMetadata: z.array(z.object({ key: z.string(), stringValue: text })).default([]),
  })
  .transform(
    ({ name, displayName, sizeBytes, state, customMetadata }): StoreDocument => ({
      name,
      label: displayName,
      bytes: sizeBytes,
      state,
      metadata: Object.fromEntries(customMetadata.map(({ key, stringValue }) => [key, stringValue])),
    }),
  );

const operation = z.object({
  name: z.string(),
  done: z.boolean().default(false),
  error: status,
  response: z.object({ documentName: text }).optional(),
});

export function createStores(rest: Rest): Stores {
  return {
    ...collection(rest, { path, shape, pageSize, deleteQuery }),
    create: (displayName, { signal }) =>
      once('store', rest.call(path, shape, { method: 'POST', body: { displayName }, signal })),
    upload: (store, file, metadata, call) => complete(addDocument(rest, store, file, metadata, call.signal), call),
    async *documents(store, { signal }) {
      yield* rest.list(`${nameIn(path, store)}/documents`, 'documents', document, pageSize, signal);
    },
    async deleteDocument(name, { signal }) {
      const [store = '', id = ''] = name.split('/documents/');
      const checked = nameIn(`${nameIn(path, store)}/documents`, id);
      await rest.json(rest.url(checked + deleteQuery), { method: 'DELETE', signal });
    },
  };
}

async function* addDocument(
  rest: Rest,
  store: string,
  file: LocalFile,
  metadata: Record<string, string>,
  signal: AbortSignal,
): Progressing<string> {
  const customMetadata = Object.entries(metadata).map(([key, stringValue]) => ({ key, stringValue }));
  // Office types are refused here, yet taken when only the upload's header names them: https://github.com/googleapis/python-genai/issues/1900
  const mimeType = ['text/plain', 'application/pdf'].includes(file.mimeType) ? file.mimeType : undefined;
  const destination = {
    path: `${nameIn(path, store)}:uploadToFileSearchStore`,
    metadata: { displayName: file.label.slice(-MAX_LABEL), mimeType, customMetadata },
    maxBytes: MAX_DOCUMENT_BYTES,
    finalize: (request: Promise<unknown>) => once('document', request),
  };
  const started = parse(operation, yield* upload(rest, file, destination, signal));
  const named = ({ done, response }: typeof started) => done || Boolean(response?.documentName);
  const poll = <T>(name: string, shape: z.ZodType<T>) => rest.call(name, shape, { signal });
  const { error, response } = yield* waitUntil(file.label, started, named, () => poll(started.name, operation), signal);
  if (error || !response?.documentName) throw unprocessable(rest, file, error?.message);
  const { documentName } = response;
  const name = documentName.includes('/') ? documentName : `${nameIn(path, store)}/documents/${documentName}`;

  // The operation names the document at once, but may never say that it is done: https://github.com/googleapis/js-genai/issues/1211
  const refresh = () => poll(name, document);
  const indexed = ({ state }: Pick<StoreDocument, 'state'>) => state !== 'processing';
  const { state } = yield* waitUntil(file.label, { state: 'processing' }, indexed, refresh, signal);
  if (state === 'active') return name;
  throw unprocessable(rest, file, (await poll(started.name, operation).catch(() => undefined))?.error?.message);
}
