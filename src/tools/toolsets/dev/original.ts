import { readSync } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { Failure } from '../../../core/failure.ts';
import { admit, admitExisting, isPresent, textOf, withFile } from '../../../workspace/guard.ts';
import type { LineRange } from '../../../workspace/lines.ts';
import type { Workspace } from '../../../workspace/workspace.ts';

export const SNIPPET = 'snippet';

export interface Original {
  label: string;
  /** As `git apply` will meet it, byte order mark included. Undefined when there is no such file yet. */
  text: string | undefined;
  /** Set when only these lines were attached. */
  shown?: LineRange[];
}

/** What a name in a diff stands for. With no workspace, any name is the snippet's. */
export function originalOf(name: string, snippet: string | undefined, workspace: Workspace | undefined): Original {
  if (!workspace || (snippet && name === SNIPPET)) return { label: SNIPPET, text: snippet };
  const { label, root } = admit(workspace, name);
  const fix = 'Ask for format "code" instead.';
  if (root !== workspace.roots[0])
    throw new Failure('invalid', `${label} is outside cwd, where a diff applies.`, { fix });
  if (!isPresent(workspace, name)) return { label, text: undefined };

  const file = admitExisting(workspace, name);
  const head = Buffer.alloc(3);
  withFile(file, (descriptor) => readSync(descriptor, head));
  const mark = getBOMEncoding(head);
  if (mark && mark !== 'utf-8') throw new Failure('invalid', `${label} is UTF-16, which no diff applies to.`, { fix });
  return { label, text: (mark ? '\ufeff' : '') + textOf(file, file.stats.size) };
}
