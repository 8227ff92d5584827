import { relative } from 'node:path';
import { Failure } from '../../../core/failure.ts';
import { recordsOf } from '../../../workspace/child.ts';
import { type Git, openGit } from '../../../workspace/git.ts';
import { admitExisting, type Place, placeIn, textOf } from '../../../workspace/guard.ts';
import { MAX_TEXT_TOTAL_BYTES } from '../../../workspace/limits.ts';
import { paced } from '../../../workspace/pace.ts';
import { withSlashes } from '../../../workspace/paths.ts';
import { comparisonOf } from '../../../workspace/revisions.ts';
import type { Root, Workspace } from '../../../workspace/workspace.ts';

/** The text of admitted files, by label. A file that cannot be read is missing from it. */
export type ReadFiles = (places: Place[]) => Promise<Map<string, string>>;

/** Keeps a command line within what Windows allows. */
const NAMES_PER_COMMAND = 100;

/** Prints every line as `name NUL text`, whatever the user's settings. One process serves many files. */
const ALL_LINES = [
  'grep',
  '-z',
  '--no-line-number',
  '-I',
  '-G',
  '--no-column',
  '--no-full-name',
  '--no-recurse-submodules',
  '-e',
  '^',
];

export function diskReader(workspace: Workspace, signal: AbortSignal): ReadFiles {
  return async (places) => {
    const files = new Map<string, string>();
    await paced(places, signal, (place) => {
      try {
        files.set(place.label, textOf(place, admitExisting(workspace, place.path).stats.size));
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    });
    return files;
  };
}

/** Reads files as they are on the new side of `diff`, which for `staged` or a range is not what is on disk. */
export function revisionReader(workspace: Workspace, diff: string, signal: AbortSignal): ReadFiles {
  const fromDisk = diskReader(workspace, signal);
  if (diff === 'working') return fromDisk;
  const readers = new Map<Root, Promise<ReadFiles>>();

  async function open(root: Root): Promise<ReadFiles> {
    try {
      const git = await openGit(workspace, placeIn(workspace, root, root.path), signal);
      const { to } = await comparisonOf(git, diff);
      return to === 'working' ? fromDisk : (places) => stored(git, to, places);
    } catch (error) {
      // The diff means nothing in this folder, so the model saw it only as it is on disk.
      if (Failure.from(error).kind === 'invalid') return fromDisk;
      throw error;
    }
  }

  return async (places) => {
    const files = new Map<string, string>();
    for (const root of new Set(places.map((place) => place.root))) {
      const reader = readers.get(root) ?? open(root);
      readers.set(root, reader);
      const left = places.filter((place) => place.root === root);
      while (left.length > 0) {
        for (const [label, text] of await (await reader)(left.splice(0, NAMES_PER_COMMAND))) files.set(label, text);
      }
    }
    return files;
  };
}

async function stored(git: Git, to: string, places: Place[]): Promise<Map<string, string>> {
  const labels = new Map(places.map(({ path, label }) => [withSlashes(relative(git.folder.path, path)) || '.', label]));
  const [source, prefix] = to === 'staged' ? ['--cached', ''] : [to, `${to}:`];
  const files = new Map<string, string>();
  let size = 0;
  for await (const records of recordsOf(git.output([...ALL_LINES, source, '--', ...labels.keys()]), '\n')) {
    for (const record of records) {
      const [name = '', text = ''] = record.split('\0');
      // A name that turns out to be a folder brings files that the guard has not seen.
      const label = labels.get(name.slice(prefix.length));
      if (label === undefined) continue;
      files.set(label, `${files.get(label) ?? ''}${text}\n`);
      size += record.length;
    }
    if (size > MAX_TEXT_TOTAL_BYTES) break;
  }
  return files;
}
