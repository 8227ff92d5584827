import type { Backend } from '../../src/core/backend.ts';
import { Failure } from '../../src/core/failure.ts';
import type { Attempt, Request } from '../../src/core/request.ts';
import { accountOf, probeAccount } from './account.ts';
import type { Driver } from './driver.ts';
import type { ApiOptions } from './options.ts';

export type { ApiOptions };

/** Undocumented: https://github.com/googleapis/python-genai/issues/2074 */
const MAX_STORES = 5;

/** The Gemini API on a key, or on Vertex. The driver and its HTTP client load on first use. */
export function createApiBackend(options: ApiOptions): Backend {
  const account = accountOf(options);
  const probe = probeAccount(account, options);
  const vertex = options.id === 'vertex';
  let loading: Promise<Driver> | undefined;
  let loaded: Driver | undefined;

  async function load(): Promise<Driver> {
    if (!account || probe.state !== 'ready') {
      throw new Failure('auth', probe.detail, { fix: 'fix' in probe ? probe.fix : undefined });
    }
    loading ??= import('./driver.ts').then(({ createDriver }) => createDriver(account, options));
    loaded = await loading;
    return loaded;
  }

  async function* loadAndRun(attempt: Attempt, signal: AbortSignal) {
    yield* (await load()).run(attempt, signal);
  }

  return {
    id: options.id,
    probe: async () => probe,
    lacks: (request) => lacks(request, vertex),
    listModels: async (signal) => (await load()).listModels(signal),
    run: (attempt, signal) => loaded?.run(attempt, signal) ?? loadAndRun(attempt, signal),
    async prepare() {
      // A fault is reported by the request that meets it.
      await load().catch(() => {});
    },
    ...(!vertex && { remote: async () => (await load()).remote() }),
    async close() {
      const driver = await loading?.catch(() => undefined);
      await driver?.close();
    },
  };
}

function lacks(request: Request, vertex: boolean): string | undefined {
  const stores = request.stores?.length ?? 0;
  if (request.acting) return 'cannot edit files, run commands or take CLI options';
  if (stores > MAX_STORES) return `cannot search more than ${MAX_STORES} stores in one question`;
  if (stores && request.webSearch) return 'cannot search the web and a store in one question';
  if (request.cachedContent && (stores || request.webSearch || request.codeExecution)) {
    return 'cannot add search or code execution to a cache';
  }
  if (!vertex) return undefined;
  if (stores) return 'cannot search a store';
  if (request.cachedContent) return 'cannot use a cache';
  const parts = [...request.history.flatMap((turn) => turn.question), ...request.parts];
  return parts.some(({ type }) => type === 'upload' || type === 'remote') ? 'cannot use uploaded files' : undefined;
}
