import { text } from 'node:stream/consumers';
import type { ModelInfo } from '../../src/core/backend.ts';
import { bounded, errorText, type Http } from './http.ts';
import { callSdk, type Sdk } from './sdk.ts';
import type { Reply } from './transport.ts';

/** The models that can generate content. */
export async function listModels(sdk: Sdk, http: Http, signal: AbortSignal): Promise<ModelInfo[]> {
  const answer = async (reply: Reply) => {
    if (reply.statusCode !== 200) throw http.refusal(await errorText(reply), undefined, reply);
    return new Response(await text(bounded(reply.body)));
  };
  const models: ModelInfo[] = [];
  let pageToken: string | undefined;
  try {
    // The SDK's own iterator trips over an empty page and an empty token.
    do {
      const { page, params } = await callSdk(http, signal, answer, (httpOptions) =>
        sdk.list({ config: { pageSize: 200, pageToken, httpOptions } }),
      );
      for (const { name, description, inputTokenLimit, supportedActions } of page) {
        if (!name || supportedActions?.includes('generateContent') === false) continue;
        models.push({ id: name.slice(name.lastIndexOf('/') + 1), description, inputTokens: inputTokenLimit });
      }
      pageToken = params.config?.pageToken;
    } while (pageToken);
  } catch (error) {
    throw http.fault(error, signal);
  }
  return models;
}
