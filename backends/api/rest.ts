import { text } from 'node:stream/consumers';
import type { ZodType } from 'zod';
import { Failure } from '../../src/core/failure.ts';
import { isObject, stringAt } from '../../src/core/json.ts';
import type { Account } from './account.ts';
import { bounded, errorText, type Http } from './http.ts';
import type { ApiOptions } from './options.ts';
import type { Outgoing, Reply } from './transport.ts';

const DEFAULT_BASE_URL = 'https://generativelanguage.googleapis.com';
const MAX_REDIRECTS = 3;

export interface RestCall extends Partial<Pick<Outgoing, 'method' | 'headers'>> {
  signal: AbortSignal;
  /** Bytes go as they are, anything else as JSON. */
  body?: object;
  /** Set when a 404 means that this model is missing, rather than the object in the path. */
  model?: string;
}

/**
 * Requests on a key. The SDK is not used for them: its uploads ignore a signal and report no progress, it drops a
 * batch's counts and error, and it takes longer to load than the rest of a first question.
 */
export class Rest {
  readonly http: Http;
  readonly #base: string;
  readonly #version: string;
  readonly #origin: string;
  readonly #key: string | undefined;

  constructor(http: Http, account: Account, { baseUrl, apiVersion }: ApiOptions) {
    this.http = http;
    this.#base = (baseUrl || DEFAULT_BASE_URL).replace(/\/$/, '');
    this.#version = apiVersion;
    this.#origin = new URL(this.#base).origin;
    this.#key = 'key' in account ? account.key : undefined;
  }

  url(path: string, prefix = ''): URL {
    return new URL(`${this.#base}/${prefix}${this.#version}/${path}`);
  }

  /** The reply, whatever its status. The key goes to the API's own address alone. */
  request(url: URL, { method = 'GET', headers, body, signal }: RestCall): Promise<Reply> {
    const sent: Record<string, string> = { 'user-agent': 'gemini-mcp' };
    if (this.#key && url.origin === this.#origin) sent['x-goog-api-key'] = this.#key;
    const bytes = body instanceof Uint8Array;
    if (body && !bytes) sent['content-type'] = 'application/json';
    return this.http.send(url, {
      method,
      headers: Object.assign(sent, headers),
      body: bytes ? body : body && Buffer.from(JSON.stringify(body)),
      signal,
    });
  }

  /** A successful reply, whose body the caller must consume. */
  async send(url: URL, call: RestCall, redirects = 0): Promise<Reply> {
    const { method = 'GET', signal, model } = call;
    try {
      const reply = await this.request(url, call);
      if (reply.statusCode < 300) return reply;
      const text = await errorText(reply);
      const { location } = reply.headers;
      if (method === 'GET' && reply.statusCode < 400 && typeof location === 'string' && redirects < MAX_REDIRECTS) {
        return await this.send(new URL(location, url), call, redirects + 1);
      }
      const failure = this.http.refusal(text, model, reply);
      if (failure.kind !== 'model_missing' || model) throw failure;
      throw new Failure(
        'remote_missing',
        `Google has no ${this.http.quote(url.pathname.split(`/${this.#version}/`)[1])}.`,
        {
          fix: 'It has expired, was deleted or belongs to another key.',
        },
      );
    } catch (error) {
      throw this.http.fault(error, signal);
    }
  }

  async json(url: URL, call: RestCall): Promise<unknown> {
    const reply = await this.send(url, call);
    try {
      return JSON.parse((await text(bounded(reply.body))) || '{}');
    } catch (error) {
      throw this.http.fault(error, call.signal);
    }
  }

  async call<T>(path: string, shape: ZodType<T>, call: RestCall): Promise<T> {
    return parse(shape, await this.json(this.url(path), call));
  }

  async *list<T>(path: string, field: string, shape: ZodType<T>, pageSize: number, signal: AbortSignal) {
    let pageToken: string | undefined;
    do {
      const url = this.url(`${path}?pageSize=${pageSize}`);
      if (pageToken) url.searchParams.set('pageToken', pageToken);
      const page = await this.json(url, { signal });
      yield* parse(shape.array(), (isObject(page) && page[field]) || []);
      pageToken = stringAt(page, 'nextPageToken');
    } while (pageToken);
  }
}

export function parse<T>(shape: ZodType<T>, value: unknown): T {
  const parsed = shape.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new Failure(
    'transient',
    `Google sent a reply in an unknown form (at "${parsed.error.issues[0]?.path.join('.')}").`,
  );
}
