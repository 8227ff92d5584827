import { codeOf, Failure, messageOf } from '../../src/core/failure.ts';
import { classify, quote } from '../google/classify.ts';
import { type Account, keyFix } from './account.ts';
import type { ApiOptions } from './options.ts';
import type { Outgoing, Reply, Transport } from './transport.ts';

const MAX_ERROR_BYTES = 262_144;
/** Above the longest speech and the largest batch that comes back inline. */
const MAX_REPLY_BYTES = 128 * 1024 * 1024;
/** Anything shorter is a placeholder for a gateway, and replacing it would garble ordinary words. */
const SHORTEST_SECRET = 6;

/** One account's connections, and the wording of whatever goes wrong on them. No failure from here holds the key. */
export class Http {
  readonly #transport: Transport;
  readonly #key: string;
  readonly #authFix: string;
  #closed = false;

  constructor(account: Account, options: ApiOptions, transport: Transport) {
    this.#key = 'key' in account ? account.key : '';
    this.#authFix = this.#key
      ? keyFix(options)
      : 'Run `gcloud auth application-default login`, and check that GOOGLE_CLOUD_PROJECT may use Vertex AI.';
    this.#transport = transport;
  }

  send(url: URL, outgoing: Outgoing): Promise<Reply> {
    return this.#transport.send(url, outgoing);
  }

  /** The failure that an error body stands for. `reply` is absent when the error came in mid-stream. */
  refusal(body: string, model: string | undefined, reply?: Reply): Failure {
    const { kind, message, fix, retryAfterMs, quotaModel } = classify(reply?.statusCode, this.#redact(body), { model });
    return new Failure(kind, message, {
      fix: kind === 'auth' ? this.#authFix : fix,
      retryAfterMs: retryAfterMs ?? retryAfter(reply?.headers['retry-after']),
      quotaModel,
    });
  }

  /** The failure behind anything thrown during a request. */
  fault(error: unknown, signal: AbortSignal): Failure {
    if (signal.aborted) return Failure.from(signal.reason);
    if (error instanceof Failure) return error;
    if (this.#closed) return new Failure('cancelled', 'The server is shutting down.');
    // A parser's message quotes the text around the mistake, which could be part of the key.
    if (error instanceof SyntaxError) return new Failure('transient', 'Google sent a reply that is not JSON.');
    return new Failure(
      'transient',
      `The connection to Google failed: ${this.quote(messageOf(error) || codeOf(error))}`,
      {
        fix: 'Check the network, and HTTPS_PROXY if you need a proxy.',
      },
    );
  }

  /** Default credentials could not be turned into a token. */
  signInFault(error: unknown): Failure {
    const offline = /^E(?:CONN|NOTFOUND|AI_AGAIN|TIMEDOUT|NETUNREACH|HOSTUNREACH)/.test(codeOf(error) ?? '');
    const message = `Could not sign in to Google Cloud: ${this.quote(messageOf(error))}`;
    return offline ? new Failure('transient', message) : new Failure('auth', message, { fix: this.#authFix });
  }

  quote(text = ''): string {
    return quote(this.#redact(text));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#transport.close();
  }

  #redact(text: string): string {
    return this.#key.length < SHORTEST_SECRET ? text : text.replaceAll(this.#key, '[key]');
  }
}

export function requireBounded(bytes: number): void {
  if (bytes > MAX_REPLY_BYTES) {
    throw new Failure('output_cap', `Google's reply went on without end: it passed ${MAX_REPLY_BYTES / 2 ** 20} MB.`);
  }
}

/** A body that is to be held in memory. It ends in a failure if it goes on too long. */
export async function* bounded(body: Reply['body']): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    requireBounded(bytes);
    yield chunk;
  }
}

/** As much of an error's body as arrives: the status still counts when the rest is cut off. */
export async function errorText(reply: Reply): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of reply.body) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_ERROR_BYTES) break;
    }
  } catch {}
  return Buffer.concat(chunks).toString();
}

function retryAfter(header: string | string[] | undefined): number | undefined {
  if (typeof header !== 'string') return undefined;
  const ms = /^\d{1,9}$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms >= 0 ? ms : undefined;
}
