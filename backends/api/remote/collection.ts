import * as z from 'zod';
import { Failure } from '../../../src/core/failure.ts';
import type { Collection } from '../../../src/core/remote.ts';
import { quote } from '../../google/classify.ts';
import type { Rest } from '../rest.ts';

/** The API writes 64-bit numbers as strings, and leaves out a zero. */
export const count = z.coerce.number().default(0);
export const text = z.string().default('');
export const status = z.object({ code: count, message: text }).optional();

export interface Kind<T> {
  /** The first segment of a name, such as `files`. */
  path: string;
  /** The field of a page that holds the objects, when it is not called like the path. */
  field?: string;
  shape: z.ZodType<T>;
  /** The largest that the service allows. */
  pageSize: number;
  deleteQuery?: string;
}

export function collection<T>(
  rest: Rest,
  { path, field = path, shape, pageSize, deleteQuery = '' }: Kind<T>,
): Collection<T> {
  return {
    get: async (name, { signal }) => rest.call(nameIn(path, name), shape, { signal }),
    list: ({ signal }) => rest.list(path, field, shape, pageSize, signal),
    async delete(name, { signal }) {
      await rest.json(rest.url(nameIn(path, name) + deleteQuery), { method: 'DELETE', signal });
    },
  };
}

/** The full name for a name, a bare id or a URI. It goes into a URL, so it must not reach outside its collection. */
export function nameIn(path: string, name: string): string {
  const id = new RegExp(`^(?:(?:https?://[^?#]*/)?${path}/)?([\\w-]+)$`).exec(name)?.[1];
  if (id) return `${path}/${id}`;
  throw new Failure('invalid', `"${quote(name)}" is not a name of the form ${path}/ID.`, {
    fix: 'Use a name from the list.',
  });
}

/** A create that broke off may have succeeded. Repeating it could pay for the same thing twice. */
export async function once<T>(what: string, create: Promise<T>): Promise<T> {
  try {
    return await create;
  } catch (error) {
    if (!(error instanceof Failure) || (error.kind !== 'transient' && error.kind !== 'overloaded')) throw error;
    throw new Failure('outcome_unknown', `The ${what} may or may not have been created. ${error.message}`, {
      fix: 'Look for it in the list before creating it again.',
    });
  }
}
