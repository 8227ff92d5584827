import { Failure } from '../../core/failure.ts';
import { admitExisting, textOf } from '../guard.ts';
import { ownTurn } from '../pace.ts';
import type { Tool } from './arguments.ts';
import { numberedPage } from './page.ts';

export const read: Tool = async (workspace, args) => {
  await ownTurn();
  const file = admitExisting(workspace, args.required('path'));
  if (file.stats.isDirectory()) throw new Failure('invalid', `${file.label} is a folder. Use list.`);
  return numberedPage(textOf(file, file.stats.size), args.lines(), file.label);
};
