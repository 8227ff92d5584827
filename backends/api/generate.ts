import type { GenerateContentResponse } from '@google/genai/web';
import type { Attempt } from '../../src/core/request.ts';
import type { Body } from './body.ts';
import { readChunks } from './event-stream.ts';
import { errorText, type Http } from './http.ts';
import { modelId } from './model-id.ts';
import type { ApiOptions } from './options.ts';
import { blameRequest } from './refusal.ts';
import type { Rest } from './rest.ts';
import type { Reply } from './transport.ts';

/** Sends one streaming request, and resolves with the reply whatever its status. */
export type Post = (model: string, body: Body, signal: AbortSignal) => Promise<Reply>;

export interface Client {
  id: ApiOptions['id'];
  post: Post;
  http: Http;
}

/** A key needs no signing, so its questions do not wait for the SDK to load. */
export function postWithKey(rest: Rest): Post {
  let last: { model: string; url: URL } | undefined;
  return (model, body, signal) => {
    if (last?.model !== model) {
      const name = model.startsWith('tunedModels/') ? model : `models/${model}`;
      last = { model, url: rest.url(`${name}:streamGenerateContent?alt=sse`) };
    }
    return rest.request(last.url, { method: 'POST', body, signal });
  };
}

/** One upstream request. The reply is read here rather than by the SDK, so that no error in it is lost. */
export async function generate(
  { id, post, http }: Client,
  { model, webSearch }: Attempt,
  body: Body,
  signal: AbortSignal,
): Promise<AsyncIterable<GenerateContentResponse>> {
  const checked = modelId(model);
  const refuse = (text: string, reply?: Reply) =>
    blameRequest(http.refusal(text, checked, reply), text, { free: id === 'free', webSearch, contents: body.contents });
  const reply = await post(checked, body, signal);
  if (reply.statusCode !== 200) throw refuse(await errorText(reply), reply);
  return readChunks(reply.body, refuse);
}
