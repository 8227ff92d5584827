import { lstatSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { Failure } from '../core/failure.ts';
import { globMatcher, isGlob } from './glob.ts';
import {
  admitExisting,
  isPresent,
  isWithheld,
  type Place,
  placeIn,
  SECRET_REASON,
  type Skipped,
  skippedFor,
} from './guard.ts';
import { MAX_FILES, MAX_FOLDERS_AND_GLOBS, MAX_PATH_LENGTH } from './limits.ts';
import { type LineRange, splitRange } from './lines.ts';
import { mimeTypeOf, PLAIN_TEXT } from './media.ts';
import { ownTurn, paced } from './pace.ts';
import { withSlashes } from './paths.ts';
import { tooManyFiles } from './sizes.ts';
import { unreadable } from './text.ts';
import { visitNeighbours, walk } from './walk.ts';
import type { Workspace } from './workspace.ts';

export { mimeTypeOf };

export interface SelectedFile extends Place {
  /** Of the whole file, even with a range. */
  bytes: number;
  range?: LineRange;
  /**
   * `named`: by its own path. `matched`: by a folder or glob.
   * `incidental`: media that lay among other files, in a folder or under a glob that does not name its type.
   */
  chosen: 'named' | 'matched' | 'incidental';
}

export interface Selection {
  files: SelectedFile[];
  skipped: Skipped[];
}

const PRECEDENCE = { incidental: 0, matched: 1, named: 2 };

/** Expands paths, folders, globs and `path:10-40` through the guard, without reading any file. */
export async function selectFiles(
  workspace: Workspace,
  patterns: readonly string[],
  signal: AbortSignal,
): Promise<Selection> {
  const files = new Map<string, SelectedFile>();
  const skipped = new Map<string, Skipped>();
  const add = (file: SelectedFile) => {
    const key = file.range ? `${file.path}\0${file.range.start}-${file.range.end}` : file.path;
    const earlier = files.get(key);
    if (!earlier || PRECEDENCE[file.chosen] > PRECEDENCE[earlier.chosen]) files.set(key, file);
  };
  const targets: Target[] = [];
  await paced(new Set(patterns), signal, (pattern) => targets.push(interpret(workspace, pattern)));
  if (targets.filter((target) => 'folder' in target).length > MAX_FOLDERS_AND_GLOBS) {
    throw new Failure('too_large', `That is more than ${MAX_FOLDERS_AND_GLOBS} folders and globs.`, {
      fix: 'Name a folder above them, or use a wider glob.',
    });
  }
  const walks: Walks = new Map();
  for (const target of targets) {
    if ('file' in target) add(target.file);
    else {
      await ownTurn();
      const found = await expand(workspace, target, walks, signal);
      found.files.forEach(add);
      for (const each of found.skipped) skipped.set(each.label, each);
    }
    if (files.size > MAX_FILES) throw await tooManyFiles([...files.values()], (file) => file.label);
  }
  return { files: [...files.values()], skipped: [...skipped.values()] };
}

type Sweep = { pattern: string; folder: Place; glob?: string };
type Target = { file: SelectedFile } | Sweep;
/** By folder and depth, since globs often start from the same place. */
type Walks = Map<string, { all: string[]; closed: string[] }>;

function interpret(workspace: Workspace, pattern: string): Target {
  const literal = isPresent(workspace, pattern);
  const ranged = literal ? undefined : splitRange(pattern);
  if (
    !literal &&
    pattern.length <= MAX_PATH_LENGTH &&
    isGlob(pattern) &&
    !(ranged && isPresent(workspace, ranged.path))
  ) {
    return splitGlob(workspace, pattern);
  }
  const { stats, ...place } = admitExisting(workspace, ranged?.path ?? pattern);
  if (ranged && (stats.isDirectory() || mimeTypeOf(place.path) !== PLAIN_TEXT)) {
    throw new Failure('invalid', `${pattern}: only a text file has lines.`);
  }
  if (stats.isDirectory()) return { pattern, folder: place };
  return { file: { ...place, bytes: stats.size, chosen: 'named', ...(ranged && { range: ranged.range }) } };
}

/** The leading folders are taken literally for as long as they exist, so `app/[id]/*.tsx` means what it says. */
function splitGlob(workspace: Workspace, pattern: string): Sweep {
  const names = withSlashes(pattern).split('/');
  const base = (count: number) => (count === 0 ? '.' : `${names.slice(0, count).join('/')}/`);
  let count = 0;
  while (count < names.length - 1 && (!isGlob(names[count] ?? '') || isPresent(workspace, base(count + 1)))) count++;
  const { stats, ...folder } = admitExisting(workspace, base(count));
  if (!stats.isDirectory()) throw nothingIn(pattern);
  return { pattern, folder, glob: names.slice(count).join('/').replace(/\/$/, '/**') };
}

async function expand(
  workspace: Workspace,
  { pattern, folder, glob }: Sweep,
  walks: Walks,
  signal: AbortSignal,
): Promise<Selection> {
  const matcher = glob === undefined ? undefined : await globMatcher(glob);
  const matches = (path: string) => matcher?.(withSlashes(path.slice(folder.path.length + 1))) ?? true;
  const labelOf = (path: string) => placeIn(workspace, folder.root, path).label;
  const skipped: Skipped[] = [];
  const skip = (path: string, reason: string) => skipped.push({ label: labelOf(path), reason });

  const paths: string[] = [];
  const depth = glob === undefined || glob.includes('**') ? undefined : glob.split('/').length;
  const { all, closed } = await walkOnce(folder, depth, walks, signal);
  for (const path of closed) skip(path, 'cannot be read');
  await paced(all, signal, (path) => matches(path) && paths.push(path));
  if (paths.length > MAX_FILES) throw await tooManyFiles(paths, labelOf);

  const files: SelectedFile[] = [];
  await paced(paths.sort(), signal, (path) => {
    if (isWithheld(workspace, path)) return skip(path, SECRET_REASON);
    const place = placeIn(workspace, folder.root, path);
    try {
      return files.push({ ...place, bytes: lstatSync(path).size, chosen: 'matched' });
    } catch (error) {
      return skipped.push(skippedFor(place.label, unreadable(place.label, error)));
    }
  });
  await visitNeighbours(folder.path, paths, signal, (path, entry) => {
    if (entry.isSymbolicLink() && matches(path)) skip(path, 'a link, which is followed only when named');
  });
  if (files.length === 0) throw nothingIn(pattern, skipped);
  markIncidental(files, glob?.toLowerCase() ?? '');
  return { files, skipped };
}

async function walkOnce(folder: Place, depth: number | undefined, walks: Walks, signal: AbortSignal) {
  const key = `${depth} ${folder.path}`;
  const closed: string[] = [];
  const found = walks.get(key) ?? {
    all: await walk(folder, signal, { depth, unreadable: (path) => closed.push(path) }),
    closed,
  };
  walks.set(key, found);
  return found;
}

function markIncidental(files: SelectedFile[], glob: string): void {
  const isMedia = (file: SelectedFile) => mimeTypeOf(file.path) !== PLAIN_TEXT;
  if (files.every((file) => isMedia(file) || basename(file.path).startsWith('.'))) return;
  const words = glob.split(/\W+/);
  for (const file of files.filter(isMedia)) {
    if (!words.includes(extname(file.path).slice(1).toLowerCase())) file.chosen = 'incidental';
  }
}

/** `subject` yielded nothing, for these reasons if any. */
export function nothingIn(subject: string, skipped: readonly Skipped[] = []): Failure {
  if (skipped.length === 0) {
    return new Failure('invalid', `${subject} matches no file.`, {
      fix: 'Check the path. Ignored files are left out of folders and globs, and `**/` is what reaches into subfolders.',
    });
  }
  return new Failure('invalid', `${subject} has nothing that can be sent. ${describeSkipped(skipped)}`);
}

export function describeSkipped(skipped: readonly Skipped[]): string {
  const named = skipped.slice(0, 5).map(({ label, reason }) => `${label} (${reason})`);
  const more = skipped.length - named.length;
  return `Left out: ${named.join(', ')}${more > 0 ? ` and ${more} more` : ''}.`;
}
