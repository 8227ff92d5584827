import { StringDecoder } from 'node:string_decoder';
import * as z from 'zod';
import { Failure } from '../../../src/core/failure.ts';
import type { BatchResult } from '../../../src/core/remote.ts';
import { blocked, finishOf } from '../../google/finish.ts';
import { parse, type Rest } from '../rest.ts';
import { usageOf } from '../usage.ts';
import { count, status, text } from './collection.ts';

const candidate = z.object({
  content: z.object({ parts: z.array(z.object({ text, thought: z.boolean().optional() })).default([]) }).optional(),
  finishReason: z.string().optional(),
});

const entry = z.object({
  key: z.string().optional(),
  metadata: z.object({ key: z.unknown().optional() }).optional(),
  error: status,
  /** What a results file may call the error. */
  status: status.catch(undefined),
  response: z
    .object({
      candidates: z.array(candidate).default([]),
      promptFeedback: z.object({ blockReason: z.string().optional() }).optional(),
      usageMetadata: z
        .object({
          promptTokenCount: count,
          candidatesTokenCount: count,
          cachedContentTokenCount: count,
          thoughtsTokenCount: count,
        })
        .optional(),
    })
    .optional(),
});

/** `position` stands in for the index in a batch that another program made, with keys of its own. */
export function resultOf(rest: Rest, raw: unknown, position: number): BatchResult {
  const { key, metadata, error, response, status } = parse(entry, raw);
  const named = String(key ?? metadata?.key ?? '');
  const isOurs = /^\d+$/.test(named);
  const common = {
    index: isOurs ? Number(named) : position,
    ...(named && { key: named }),
    usage: usageOf(response?.usageMetadata),
  };
  if (error || !response)
    return { ...common, error: rest.http.quote((error ?? status)?.message || 'Google gave no answer.') };
  const blockReason = response.promptFeedback?.blockReason;
  if (blockReason) return { ...common, error: blocked('prompt', blockReason).message };
  const [first] = response.candidates;
  const answer = (first?.content?.parts ?? []).map((part) => (part.thought ? '' : part.text)).join('');
  try {
    return { ...common, text: answer, cutOff: finishOf(first?.finishReason, answer.trim() !== '') !== 'stop' };
  } catch (failure) {
    return { ...common, error: Failure.from(failure).message };
  }
}

/** The lines of a results file, read only as fast as they are used. */
export async function* downloadEntries(rest: Rest, file: string, signal: AbortSignal): AsyncGenerator<unknown> {
  const { body } = await rest.send(rest.url(`${file}:download?alt=media`), { signal });
  const decoder = new StringDecoder();
  let pending = '';
  try {
    for await (const chunk of body) {
      const lines = decoder.write(chunk).split('\n');
      lines[0] = pending + lines[0];
      pending = lines.pop() ?? '';
      for (const line of lines) if (line.trim()) yield JSON.parse(line);
    }
    if (pending.trim()) yield JSON.parse(pending);
  } catch (error) {
    throw rest.http.fault(error, signal);
  }
}
