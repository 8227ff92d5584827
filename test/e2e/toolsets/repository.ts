import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { User } from '../../support/product.ts';
import { git } from '../../support/repository.ts';
import { scratch } from '../../support/scratch.ts';

/** Makes a user's project a git repository, with its files committed. */
export function repository({ project }: User) {
  const commit = () => {
    git(project, 'add', '-A');
    git(project, 'commit', '-q', '--allow-empty', '-m', 'A commit');
  };
  git(project, 'init', '-q');
  commit();
  return {
    git: (...args: string[]) => git(project, ...args),
    apply: (diff: string) => git(project, 'apply', join(scratch({ diff }), 'diff')),
    commit,
    write(files: Record<string, string | Uint8Array>) {
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(join(project, name)), { recursive: true });
        writeFileSync(join(project, name), content);
      }
    },
  };
}
