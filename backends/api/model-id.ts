import { Failure } from '../../src/core/failure.ts';
import { CHOOSE_MODEL, quote } from '../google/classify.ts';

/** The id without `models/`. It goes into a URL, so it may not change the path or add a query. */
export function modelId(model: string): string {
  if (/^[\w@-]+(?:[./][\w@-]+)*$/.test(model)) return model.replace(/^models\//, '');
  throw new Failure('invalid', `"${quote(model)}" is not a model id.`, { fix: CHOOSE_MODEL });
}
