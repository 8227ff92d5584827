import * as z from 'zod';
import { Failure } from '../../../src/core/failure.ts';
import type { Batch, Batches } from '../../../src/core/remote.ts';
import { modelId } from '../model-id.ts';
import type { PartEncoder } from '../parts.ts';
import type { Rest } from '../rest.ts';
import { batchInput } from './batch-input.ts';
import { downloadEntries, resultOf } from './batch-results.ts';
import { collection, count, nameIn, once, status, text } from './collection.ts';

const path = 'batches';
const STATES = ['running', 'succeeded', 'failed', 'cancelled', 'expired'] as const;

const output = z
  .object({
    responsesFile: z.string().optional(),
    inlinedResponses: z.object({ inlinedResponses: z.array(z.unknown()).default([]) }).optional(),
  })
  .optional();

/** A batch is a long-running operation, with the batch itself as its metadata. */
const operation = z.object({
  name: z.string(),
  error: status,
  response: output,
  metadata: z.object({
    displayName: text,
    model: text,
    state: text,
    createTime: z.string().optional(),
    batchStats: z.object({ requestCount: count, successfulRequestCount: count, failedRequestCount: count }).optional(),
    output,
  }),
});

function batchOf({ name, error, metadata }: z.infer<typeof operation>): Batch {
  const stats = metadata.batchStats;
  return {
    name,
    label: metadata.displayName,
    model: metadata.model.replace(/^models\//, ''),
    state: STATES.find((state) => metadata.state.endsWith(state.toUpperCase())) ?? 'pending',
    items: {
      total: stats?.requestCount ?? 0,
      succeeded: stats?.successfulRequestCount ?? 0,
      failed: stats?.failedRequestCount ?? 0,
    },
    created: metadata.createTime,
    error: error?.message,
  };
}

const shape = operation.transform(batchOf);

export function createBatches(rest: Rest, encoder: PartEncoder): Batches {
  return {
    ...collection(rest, { path, field: 'operations', shape, pageSize: 50 }),

    async create(batch, call) {
      const model = modelId(batch.model);
      const body = { batch: { displayName: batch.label, inputConfig: await batchInput(rest, encoder, batch, call) } };
      const request = { method: 'POST', body, model, signal: call.signal };
      return once('batch', rest.call(`models/${model}:batchGenerateContent`, shape, request)).catch(explain);
    },

    async cancel(name, { signal }) {
      await rest.json(rest.url(`${nameIn(path, name)}:cancel`), { method: 'POST', body: {}, signal });
    },

    async *results(name, { signal }) {
      const job = await rest.call(nameIn(path, name), operation, { signal });
      const { responsesFile, inlinedResponses } = job.metadata.output ?? job.response ?? {};
      const entries = responsesFile ? downloadEntries(rest, responsesFile, signal) : inlinedResponses?.inlinedResponses;
      if (!entries) throw noResults(rest, batchOf(job));
      let position = 0;
      for await (const entry of entries) yield resultOf(rest, entry, position++);
    },
  };
}

/** A free-tier key, which may have been given as the paid one, is told only that a precondition failed. */
function explain(error: unknown): never {
  const { kind, message } = Failure.from(error);
  if (kind !== 'invalid' || !/precondition check failed/i.test(message)) throw error;
  throw new Failure('unsupported', 'This key may not create batches, which the free tier does not include.', {
    fix: 'Use a key of a project with billing.',
  });
}

function noResults(rest: Rest, { name, state, error }: Batch): Failure {
  if (state === 'pending' || state === 'running') {
    return new Failure('invalid', `${name} is still ${state}.`, { fix: 'Ask again later: a batch can take a day.' });
  }
  const message = `${name} has no results: its state is ${state}. ${rest.http.quote(error)}`.trim();
  return new Failure(state === 'expired' ? 'remote_missing' : 'invalid', message, { fix: 'Create the batch again.' });
}
