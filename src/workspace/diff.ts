import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { TextPart } from '../core/content.ts';
import { Failure } from '../core/failure.ts';
import { envelope } from './envelope.ts';
import { geminiIgnore } from './gemini-ignore.ts';
import { type Git, openGit } from './git.ts';
import { isWithheld, placeIn, SECRET_REASON, type Skipped, skippedFor, textOf } from './guard.ts';
import { formatBytes, MAX_FILES, MAX_TEXT_FILE_BYTES, MAX_TEXT_TOTAL_BYTES } from './limits.ts';
import { ownTurn, paced } from './pace.ts';
import { additionOf, patchOf, type Section } from './patch.ts';
import { secretRenames } from './renames.ts';
import { type Comparison, comparisonOf } from './revisions.ts';
import { describeSkipped } from './select.ts';
import { tooLarge, tooManyFiles } from './sizes.ts';
import { decodeText, unreadable } from './text.ts';
import type { Workspace } from './workspace.ts';

export interface FileDiff {
  /** The file's path in the workspace. */
  label: string;
  repository: string;
  /** As git prints it. */
  text: string;
}

export interface Diff {
  files: FileDiff[];
  skipped: Skipped[];
}

/** The change that `spec` names, file by file, from every root where it means something. Never empty. */
export async function readDiff(workspace: Workspace, spec: string, signal: AbortSignal): Promise<Diff> {
  const diffs: Diff[] = [];
  const refusals: (Skipped & { error: Failure })[] = [];
  for (const root of workspace.roots) {
    try {
      const git = await openGit(workspace, placeIn(workspace, root, root.path), signal);
      diffs.push(await compare(workspace, git, await comparisonOf(git, spec.trim())));
    } catch (error) {
      if (!(error instanceof Failure) || error.kind !== 'invalid') throw error;
      refusals.push({ label: `the diff of ${root.name}`, reason: error.message.replace(/\.$/, ''), error });
    }
  }
  if (diffs.length === 0) throw refusals[0]?.error;
  // A root that holds an earlier one reports the same files again.
  const files = diffs.flatMap((diff, index) => {
    const earlier = new Set(diffs.slice(0, index).flatMap((each) => each.files.map((file) => file.label)));
    return diff.files.filter((file) => !earlier.has(file.label));
  });
  const skipped = [...refusals.map(({ label, reason }) => ({ label, reason })), ...diffs.flatMap((d) => d.skipped)];
  if (files.length > 0) return { files, skipped };
  const problem = skipped.length > 0 ? `has nothing that can be sent. ${describeSkipped(skipped)}` : 'is empty.';
  throw new Failure('invalid', `The diff \`${spec}\` ${problem}`, {
    fix: '`working` is every uncommitted change, `HEAD^!` the last commit, and `main...HEAD` this branch.',
  });
}

/** One file's diff, wrapped and labelled for the model. */
export function diffPart({ label, repository, text }: FileDiff): TextPart & { label: string } {
  return { type: 'text', text: envelope('diff', { path: label, repository }, text), label: `diff of ${label}` };
}

const RENAMED = { reason: `renamed from or to a file that ${SECRET_REASON}` };
const REASONS: Record<Exclude<Section['kind'], 'text'>, string> = {
  binary: 'changed, but git treats it as binary, as it does UTF-16',
  unmerged: 'has an unresolved merge conflict',
  oversized: `its diff is over ${formatBytes(MAX_TEXT_FILE_BYTES)}`,
};

/** One repository's diff, through the guard. `within` narrows it to a path relative to `git.folder`. */
export async function compare(workspace: Workspace, git: Git, comparison: Comparison, within = '.'): Promise<Diff> {
  const diff: Diff = { files: [], skipped: [] };
  const placeOf = (name: string) => placeIn(workspace, git.folder.root, join(git.folder.path, name));
  const renamed = await secretRenames(workspace, git, comparison);
  const isIgnored = geminiIgnore(git.folder.root);
  let total = 0;

  function add(name: string, read: () => string | Omit<Skipped, 'label'>): void {
    const { path, label, root } = placeOf(name);
    try {
      const barred = isWithheld(workspace, path) ? { reason: SECRET_REASON } : renamed.has(path) && RENAMED;
      const text = barred || (isIgnored(path) ? { reason: 'listed in .geminiignore' } : read());
      if (typeof text !== 'string') diff.skipped.push({ label, ...text });
      else {
        diff.files.push({ label, repository: root.name, text });
        total += text.length;
      }
    } catch (error) {
      diff.skipped.push(skippedFor(label, error));
    }
    if (total <= MAX_TEXT_TOTAL_BYTES) return;
    const sizes = diff.files.map((file) => ({ label: file.label, bytes: file.text.length }));
    throw tooLarge(`The diff is over the limit of ${formatBytes(MAX_TEXT_TOTAL_BYTES)}.`, sizes);
  }

  for await (const { names, kind, bytes } of patchOf(git, comparison, ['--relative'], [within])) {
    await ownTurn();
    const name = names.at(-1) ?? '';
    add(name, () => (kind === 'text' ? decodeText(bytes, placeOf(name).label) : { reason: REASONS[kind] }));
  }
  if (comparison.to !== 'working') return diff;

  const untracked = await git.records(['ls-files', '-z', '--others', '--exclude-standard', '--', within], '\0');
  if (untracked.length > MAX_FILES) throw await tooManyFiles(untracked, (name) => placeOf(name).label);
  await paced(untracked, git.signal, (name) =>
    add(name.replace(/\/$/, ''), () => {
      const place = placeOf(name);
      const stats = statsOf(place);
      if (!stats.isFile()) return { reason: stats.isDirectory() ? 'a repository of its own' : 'a new link' };
      return additionOf(name, textOf(place, stats.size), (stats.mode & 0o100) !== 0);
    }),
  );
  return diff;
}

function statsOf({ path, label }: { path: string; label: string }) {
  try {
    return lstatSync(path);
  } catch (cause) {
    throw unreadable(label, cause);
  }
}
