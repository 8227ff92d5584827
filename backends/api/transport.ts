import http from 'node:http';
import https from 'node:https';
import type { Readable } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { untilAborted } from '../../src/core/abort.ts';
import { Failure } from '../../src/core/failure.ts';

export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
  signal: AbortSignal;
}

export interface Reply {
  statusCode: number;
  headers: Record<string, string | string[] | undefined>;
  body: Readable;
}

/** Only connecting has a time limit here. The caller keeps the rest of the time: a model can think for minutes. */
export interface Transport {
  send(url: URL, outgoing: Outgoing): Promise<Reply>;
  close(): Promise<void>;
}

/** Long enough that the next question of a conversation skips the TLS handshake. */
const KEEP_ALIVE_MS = 30_000;
const CONNECT_MS = 10_000;

/** Node's own client ignores the proxy variables, but spares everyone else the 180 ms of CPU that undici takes to start. */
export async function createTransport(env: NodeJS.ProcessEnv): Promise<Transport> {
  const httpProxy = proxyUrl(env.http_proxy || env.HTTP_PROXY);
  const httpsProxy = proxyUrl(env.https_proxy || env.HTTPS_PROXY);
  return httpProxy || httpsProxy
    ? proxied({ httpProxy, httpsProxy, noProxy: env.no_proxy || env.NO_PROXY || '' })
    : direct();
}

function direct(): Transport {
  const options = { keepAlive: true, timeout: KEEP_ALIVE_MS };
  const [plain, secure] = [new http.Agent(options), new https.Agent(options)];
  return {
    send: (url, { method, headers, body, signal }) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        const [client, agent] = url.protocol === 'http:' ? [http, plain] : [https, secure];
        const { hostname, port, path, auth } = urlToHttpOptions(url);
        const request = client.request({ hostname, port, path, auth, method, headers, agent }, (response) =>
          resolve({ statusCode: response.statusCode ?? 0, headers: response.headers, body: response }),
        );
        if (!request.reusedSocket) limitConnecting(request);
        const abort = () => request.destroy(signal.reason);
        signal.addEventListener('abort', abort);
        request.on('close', () => signal.removeEventListener('abort', abort));
        request.on('error', reject).end(body);
      }),
    async close() {
      plain.destroy();
      secure.destroy();
    },
  };
}

function limitConnecting(request: http.ClientRequest): void {
  const timer = setTimeout(
    () => request.socket?.connecting && request.destroy(new Error('No answer to connecting')),
    CONNECT_MS,
  );
  request.on('close', () => clearTimeout(timer));
}

async function proxied(proxies: { httpProxy: string; httpsProxy: string; noProxy: string }): Promise<Transport> {
  const { EnvHttpProxyAgent } = await import('undici');
  const limits = { keepAliveTimeout: KEEP_ALIVE_MS, connectTimeout: CONNECT_MS, headersTimeout: 0, bodyTimeout: 0 };
  try {
    const agent = new EnvHttpProxyAgent({ ...proxies, ...limits });
    return {
      send: ({ origin, pathname, search }, outgoing) =>
        untilAborted(outgoing.signal, () => agent.request({ origin, path: pathname + search, ...outgoing })),
      close: () => agent.destroy(),
    };
  } catch {
    throw new Failure('unavailable', 'HTTPS_PROXY or HTTP_PROXY is not the address of a proxy.', {
      fix: 'Set it to a URL such as http://proxy.example:8080, or unset it.',
    });
  }
}

/** curl accepts a bare `host:port`, so people set one. The empty string stops undici reading `process.env`. */
function proxyUrl(value = ''): string {
  return value === '' || value.includes('://') ? value : `http://${value}`;
}
