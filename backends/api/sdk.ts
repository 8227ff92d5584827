import {
  type GenerateContentParameters,
  GoogleGenAI,
  type HttpOptions,
  type ListModelsParameters,
  type Model,
} from '@google/genai/web';
import { untilAborted } from '../../src/core/abort.ts';
import type { Account } from './account.ts';
import type { Post } from './generate.ts';
import type { Http } from './http.ts';
import type { ApiOptions } from './options.ts';
import type { Reply } from './transport.ts';

/** What we use of the SDK, in terms that its web and Node builds share. */
export interface Sdk {
  generateContentStream(params: GenerateContentParameters): Promise<unknown>;
  list(params: ListModelsParameters): Promise<{ page: Model[]; params: { config?: { pageToken?: string } } }>;
}

/** The SDK's web build serves a key without Google's auth library, and reads nothing from the environment. */
export async function loadSdk(account: Account, { id, baseUrl, apiVersion, env }: ApiOptions): Promise<Sdk> {
  // Node loads its fetch classes on first use, which would otherwise be in the middle of a failover.
  new Response();
  const vertexai = id === 'vertex';
  const common = {
    vertexai,
    apiVersion: vertexai && apiVersion === 'v1beta' ? 'v1beta1' : apiVersion,
    httpOptions: { baseUrl: baseUrl || (vertexai ? env.GOOGLE_VERTEX_BASE_URL : undefined) },
  };
  if ('key' in account) return new GoogleGenAI({ ...common, apiKey: account.key }).models;
  const node = await import('@google/genai/node');
  const googleAuthOptions = { projectId: account.project, keyFilename: env.GOOGLE_APPLICATION_CREDENTIALS };
  return new node.GoogleGenAI({ ...common, ...account, googleAuthOptions }).models;
}

/**
 * Runs one SDK call on our connections. `answer` turns the reply into the response that the SDK reads, and so sees
 * the status, headers and errors that the SDK would lose.
 */
export function callSdk<T>(
  http: Http,
  signal: AbortSignal,
  answer: (reply: Reply) => Promise<Response>,
  call: (httpOptions: HttpOptions) => Promise<T>,
): Promise<T> {
  let sent = false;
  const fetch: HttpOptions['fetch'] = async (url, { method = 'GET', headers, body } = {}) => {
    sent = true;
    const reply = await http.send(new URL(String(url)), {
      method,
      headers: Object.fromEntries(headers instanceof Headers ? headers : new Headers(headers)),
      body: typeof body === 'string' ? body : undefined,
      signal,
    });
    return answer(reply);
  };
  return untilAborted(signal, () => call({ fetch })).catch((error) => {
    throw sent ? error : http.signInFault(error);
  });
}

/** On Vertex the SDK knows the address, signs the request and puts it in that service's dialect. */
export function postThroughSdk(sdk: Sdk, http: Http): Post {
  return async (model, { contents, generationConfig, ...rest }, signal) => {
    const config = { ...generationConfig, ...rest, automaticContinuation: false };
    let reply!: Reply;
    const keep = async (received: Reply) => {
      reply = received;
      return new Response();
    };
    await callSdk(http, signal, keep, (httpOptions) =>
      sdk.generateContentStream({ model, contents, config: { ...config, httpOptions } }),
    );
    return reply;
  };
}
