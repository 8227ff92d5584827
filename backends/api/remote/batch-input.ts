import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, Failure } from '../../../src/core/failure.ts';
import type { Call, NewBatch } from '../../../src/core/remote.ts';
import { generationConfig, withSchemaInWords } from '../body.ts';
import type { PartEncoder } from '../parts.ts';
import { complete } from '../progress.ts';
import type { Rest } from '../rest.ts';
import { uploadFile } from './files.ts';

/** The results of an inline batch come back whole with every look at it, so it is kept well under Google's 20 MB. */
const MAX_INLINE_ITEMS = 100;
const MAX_INLINE_CHARACTERS = 4_000_000;

/** A batch's `inputConfig`: the requests themselves when they are few, else an uploaded file of them. */
export async function batchInput(rest: Rest, encoder: PartEncoder, batch: NewBatch, call: Call): Promise<object> {
  // In a batch, `responseJsonSchema` has produced JSON with the wrong content: https://github.com/crmne/ruby_llm/issues/894
  const { system, model, thinking } = withSchemaInWords(batch);
  const shared = {
    ...(system && { systemInstruction: { parts: [{ text: system }] } }),
    generationConfig: {
      ...generationConfig({ model, thinking }),
      ...(batch.schema && { responseMimeType: 'application/json' }),
    },
    store: false,
  };
  let lines: string[] = [];
  let characters = 0;
  let index = 0;
  let folder: string | undefined;
  const spill = async () => {
    try {
      folder ??= await mkdtemp(join(tmpdir(), 'gemini-mcp-batch-'));
      const path = join(folder, 'requests.jsonl');
      await appendFile(path, lines.join(''));
      lines = [];
      characters = 0;
      return path;
    } catch (error) {
      throw new Failure('storage', `Cannot write the batch to ${tmpdir()} (${codeOf(error)}).`);
    }
  };

  try {
    for await (const item of batch.items) {
      if (call.signal.aborted) throw Failure.from(call.signal.reason);
      const parts = 'parts' in item && (await complete(encoder.encode(item.parts, call.signal), call));
      const request =
        'request' in item ? { store: false, ...item.request } : { contents: [{ role: 'user', parts }], ...shared };
      const line = `${JSON.stringify({ key: `${index++}`, request })}\n`;
      lines.push(line);
      characters += line.length;
      if (lines.length > MAX_INLINE_ITEMS || characters > MAX_INLINE_CHARACTERS) {
        await spill();
        call.progress?.(`Prepared ${index} items`);
      }
    }
    if (index === 0) throw new Failure('invalid', 'The batch has no items.');
    if (!folder) {
      const requests = lines
        .map((line) => JSON.parse(line))
        .map(({ key, request }) => ({ request, metadata: { key } }));
      return { requests: { requests } };
    }
    const file = { path: await spill(), label: `${batch.label}.jsonl`, mimeType: 'application/jsonl' };
    return { fileName: (await complete(uploadFile(rest, file, call.signal), call)).name };
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}
