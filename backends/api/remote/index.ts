import type { Remote } from '../../../src/core/remote.ts';
import type { PartEncoder } from '../parts.ts';
import type { Rest } from '../rest.ts';
import { createBatches } from './batches.ts';
import { createCaches } from './caches.ts';
import { createFiles } from './files.ts';
import { createStores } from './stores.ts';

export function createRemote(rest: Rest, encoder: PartEncoder): Remote {
  return {
    files: createFiles(rest),
    caches: createCaches(rest, encoder),
    stores: createStores(rest),
    batches: createBatches(rest, encoder),
  };
}
