import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from './git.ts';
import { bytesOf, isWithheld } from './guard.ts';
import { MAX_TEXT_FILE_BYTES } from './limits.ts';
import { linesOf } from './lines.ts';
import { paced } from './pace.ts';
import { patchOf } from './patch.ts';
import type { Comparison } from './revisions.ts';
import { isSecret } from './secrets.ts';
import type { Workspace } from './workspace.ts';

/** Lines of brackets alone are common to unrelated files. */
const WORDY = /\w/;

/**
 * The absolute paths whose content came from a secret file or went into one. It looks at the whole repository,
 * because a diff that is narrowed to a folder sees only one end of such a move.
 */
export async function secretRenames(workspace: Workspace, git: Git, comparison: Comparison): Promise<Set<string>> {
  const tainted = new Set<string>();
  const deleted: { path: string; lines: string[]; secret: boolean }[] = [];
  for await (const { names, bytes } of patchOf(git, comparison, ['--diff-filter=RD'])) {
    const paths = names.map((name) => join(git.top, name));
    const secret = paths.some((path) => isWithheld(workspace, path));
    if (secret) for (const path of paths) tainted.add(path);
    if (comparison.to !== 'working' || paths.length > 1) continue;
    const lines: string[] = [];
    await paced(linesOf(bytes.subarray(bytes.indexOf('\n@@ ')).toString()), git.signal, (line) => {
      if (line[0] === '-' && WORDY.test(line)) lines.push(line.slice(1).trim());
    });
    deleted.push({ path: paths[0] ?? '', secret, lines });
  }
  if (deleted.length === 0) return tainted;

  // Git finds no rename to a file that is not tracked, so those are compared here. A secret is usually ignored too.
  const listings = ['--exclude-standard', '--directory'].map((mode) =>
    git.records(['ls-files', '-z', '--others', mode], '\0'),
  );
  const untracked = new Set((await Promise.all(listings)).flat());
  const [deletedSecrets, deletedOthers] = [true, false].map((secret) => deleted.filter((d) => d.secret === secret));
  await paced(untracked, git.signal, (name) => {
    const path = join(git.folder.path, name);
    const sources = (isSecret(path) ? deletedOthers : deletedSecrets) ?? [];
    if (sources.length === 0 || workspace.isClosed(path)) return;
    const held = linesIn(path);
    for (const source of sources) {
      const kept = source.lines.filter((line) => held.has(line)).length;
      if (kept > 0 && kept * 2 >= source.lines.length) tainted.add(path).add(source.path);
    }
  });
  return tainted;
}

function linesIn(path: string): Set<string> {
  try {
    const stats = lstatSync(path);
    const readable = stats.isFile() && stats.size <= MAX_TEXT_FILE_BYTES;
    return new Set(
      readable ? Array.from(linesOf(bytesOf({ path, label: path }).toString()), (line) => line.trim()) : [],
    );
  } catch {
    return new Set();
  }
}
