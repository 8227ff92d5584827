import type { Backend } from '../../src/core/backend.ts';
import { Failure } from '../../src/core/failure.ts';
import type { Remote } from '../../src/core/remote.ts';
import { poolOf } from '../google/pool.ts';
import type { Account } from './account.ts';
import { postWithKey } from './generate.ts';
import { Http } from './http.ts';
import type { ApiOptions } from './options.ts';
import { PartEncoder } from './parts.ts';
import { Rest } from './rest.ts';
import { run } from './run.ts';
import type { Sdk } from './sdk.ts';
import { createTransport } from './transport.ts';

export interface Driver extends Pick<Backend, 'run' | 'listModels' | 'close'> {
  remote(): Promise<Remote>;
}

/** The part of the backend that needs a connection. */
export async function createDriver(account: Account, options: ApiOptions): Promise<Driver> {
  if (options.baseUrl && !(/^https?:\/\//i.test(options.baseUrl) && URL.canParse(options.baseUrl))) {
    throw new Failure('unavailable', 'The base URL of the Gemini API is not an http or https address.', {
      fix: 'Correct GOOGLE_GEMINI_BASE_URL, or unset it.',
    });
  }
  const http = new Http(account, options, await createTransport(options.env));
  let loading: Promise<Sdk> | undefined;
  const sdk = () => {
    loading ??= import('./sdk.ts').then(({ loadSdk }) => loadSdk(account, options));
    return loading;
  };
  const rest = new Rest(http, account, options);
  const encoder = new PartEncoder(async function* (file, signal) {
    const { uploadFile } = await import('./remote/files.ts');
    return yield* uploadFile(rest, file, signal);
  });
  const post =
    options.id === 'vertex' ? (await import('./sdk.ts')).postThroughSdk(await sdk(), http) : postWithKey(rest);
  const runner = { id: options.id, post, http, encoder, pool: poolOf(account) };
  options.log.debug('Loaded the API driver', { backend: options.id });

  return {
    run: (attempt, signal) => run(runner, attempt, signal),
    listModels: async (signal) => (await import('./models.ts')).listModels(await sdk(), http, signal),
    remote: async () => (await import('./remote/index.ts')).createRemote(rest, encoder),
    close: () => http.close(),
  };
}
