import * as z from 'zod';
import { Failure } from '../../../src/core/failure.ts';
import type { Cache, Caches } from '../../../src/core/remote.ts';
import { functionTools } from '../body.ts';
import { modelId } from '../model-id.ts';
import type { PartEncoder } from '../parts.ts';
import { complete } from '../progress.ts';
import type { Rest } from '../rest.ts';
import { collection, count, nameIn, once, text } from './collection.ts';

const path = 'cachedContents';

const shape = z
  .object({
    name: z.string(),
    displayName: text,
    model: text,
    expireTime: z.string().optional(),
    usageMetadata: z.object({ totalTokenCount: count }).optional(),
  })
  .transform(
    (cache): Cache => ({
      name: cache.name,
      label: cache.displayName,
      model: cache.model.replace(/^models\//, ''),
      tokens: cache.usageMetadata?.totalTokenCount ?? 0,
      expires: cache.expireTime,
    }),
  );

export function createCaches(rest: Rest, encoder: PartEncoder): Caches {
  return {
    ...collection(rest, { path, shape, pageSize: 100 }),

    async create(cache, call) {
      const { signal } = call;
      const model = modelId(cache.model);
      const tools = functionTools(cache.declarations);
      const body = {
        model: `models/${model}`,
        displayName: cache.label,
        ttl: `${cache.ttlSeconds}s`,
        contents: [{ role: 'user', parts: await complete(encoder.encode(cache.parts, signal), call) }],
        ...(cache.system && { systemInstruction: { parts: [{ text: cache.system }] } }),
        ...(tools.length > 0 && { tools }),
      };
      try {
        return await once('cache', rest.call(path, shape, { method: 'POST', body, model, signal }));
      } catch (error) {
        encoder.forget(cache.parts);
        throw explain(Failure.from(error), model);
      }
    },

    async extend(name, ttlSeconds, { signal }) {
      return rest.call(nameIn(path, name), shape, { method: 'PATCH', body: { ttl: `${ttlSeconds}s` }, signal });
    },
  };
}

function explain(failure: Failure, model: string): Failure {
  const { kind, message } = failure;
  // A 429, but neither waiting nor resting the model would help.
  if (/CachedContentStorage\w*FreeTier/.test(message)) {
    return new Failure('unsupported', 'This key is on the free tier, which has no room for caches.', {
      fix: 'Use a paid key, or attach the files to the question: repeated content is cached automatically.',
    });
  }
  if (kind === 'invalid' && /too small|min_total_token_count|minimum token count/i.test(message)) {
    const minimum = /min_total_token_count=(\d+)/.exec(message)?.[1];
    const need = minimum ? `: ${model} needs at least ${minimum} tokens` : ` on ${model}`;
    return new Failure('invalid', `There is too little content to cache${need}.`, {
      fix: 'Add more, or attach the files to the question instead.',
    });
  }
  if (
    kind === 'model_missing' ||
    (kind === 'invalid' && /not support.{0,40}cach|cach.{0,40}not support/i.test(message))
  ) {
    return new Failure('unsupported', `${model} has no explicit caching, or is not served.`, {
      fix: 'Choose another model, or attach the files to the question: repeated content is cached automatically.',
    });
  }
  return failure;
}
