import { expect, test } from 'vitest';
import { textPart } from '../../../src/core/content.ts';
import { all, sdk } from '../../emulator/sdk.ts';
import { ask, reads, setUp, toolbox } from './harness.ts';

// Requests on a key are written without Google's SDK. It is the judge of their form: given the same settings, it must
// send the same body to the same address.

const { google, backend } = await setUp();
const picture = { type: 'media', label: 'a.png', mimeType: 'image/png', data: Uint8Array.of(1, 2, 3) };
const upload = { type: 'remote', label: 'a.pdf', mimeType: 'application/pdf', uri: 'files/a' };

test.each([
  ['a plain question', {}],
  ['history and media', { history: [{ question: [picture, textPart('a')], answer: 'b' }], parts: [upload] }],
  ['thinking and a schema', { thinking: 'high', schema: { type: 'object' } }],
  ['Gemini 2', { model: 'gemini-2.5-flash-lite', thinking: 'low', schema: { type: 'object' }, webSearch: true }],
  ['tools that run out', { tools: toolbox({ limit: 1 }), webSearch: true }, [reads('a', 'b')]],
  ['stores and code', { stores: ['fileSearchStores/a'], codeExecution: true }],
  ['a cache', { cachedContent: 'cachedContents/a' }],
  ['an image', { model: 'gemini-3.1-flash-image', output: { type: 'image', aspectRatio: '16:9' } }],
  ['speech', { model: 'gemini-3.8-flash-tts', output: { type: 'speech' } }],
  ['a continuation', {}, [{ text: 'a', finishReason: 'CONTINUATION' }]],
])('%s is sent as the SDK sends it', async (_, fields, replies = []) => {
  google.next(...replies);
  await ask(backend(), fields);
  const [ours, paths] = [google.requests.splice(0), google.calls.splice(0).map(({ path }) => path)];
  expect(ours).toHaveLength(replies.length + 1);

  for (const { model, body } of ours) {
    const { contents, generationConfig, ...rest } = structuredClone(body);
    const config = { ...generationConfig, ...rest, automaticContinuation: false };
    // The emulator knows none of the remote objects, but records a request before it refuses it.
    await all(sdk(google).ai.models.generateContentStream({ model, contents, config })).catch(() => {});
  }
  expect(google.calls.map(({ path }) => path)).toEqual(paths);
  expect(google.requests.map(({ body }) => body)).toEqual(ours.map(({ body }) => body));
});

test.each(['models/gemini-3.8-flash', 'tunedModels/mine'])(
  '%s has the address that the SDK gives it',
  async (model) => {
    await ask(backend(), { model });
    await all(sdk(google).ai.models.generateContentStream({ model, contents: 'hi' })).catch(() => {});
    expect(google.calls).toEqual([google.calls[1], google.calls[0]]);
    expect(google.calls[0].path).toContain(model);
  },
);
