import { basename, dirname, extname, isAbsolute } from 'node:path';
import { Failure } from '../core/failure.ts';
import { admitExisting, isPresent, placeIn, textOf } from './guard.ts';
import { MAX_CHECKED_CITATIONS } from './limits.ts';
import { countLines } from './lines.ts';
import { paced } from './pace.ts';
import { findReferences, type Reference } from './references.ts';
import type { Workspace } from './workspace.ts';

/** A name that is not in the workspace counts as a citation only with one of these, which tells it from a host. */
const SOURCE_EXTENSIONS = new Set(
  `astro bash c cc cfg cjs clj cmake conf cpp cs css csv cts cxx dart erl ex exs fs go gradle graphql h hpp hs htm html ini
  ipynb java jl js json jsonc jsx kt kts less lock lua m md mdx mjs ml mm mts php pl proto ps1 py pyi r rb rs rst sass scala
  scss sh sol sql svelte swift tex tf toml ts tsx txt vue xml yaml yml zig zsh`.split(/\s+/),
);

/** Extensions that are also top-level domains, with a port that services use. */
const HOST_AND_PORT = /^[a-z\d.-]+\.(?:cc|md|ml|mm|pl|py|rs|sh|tf):(?:80|443|\d{4,5})$/;

/** A name that could mean more files than this says too little to be checked. */
const MOST_NAMESAKES = 50;

/** The `path:line` references of an answer that point at no file, or past the end of one. In doubt it stays silent. */
export async function missingCitations(workspace: Workspace, answer: string): Promise<string[]> {
  const references = findReferences(answer).slice(0, MAX_CHECKED_CITATIONS);
  if (references.length === 0) return [];
  const lengths = new Map<string, number>();
  const reaches = (path: string, line: number) => {
    const length = lengths.get(path) ?? lengthOf(workspace, path);
    lengths.set(path, length);
    return line <= length;
  };

  const doubtful: Reference[] = [];
  await paced(references, undefined, (reference) => {
    const present = spellingsOf(workspace, reference.path).filter((path) => isPresent(workspace, path));
    if (present.some((path) => reaches(path, reference.line))) return;
    if (present.length > 0 || looksLikeFile(workspace, reference)) doubtful.push(reference);
  });
  if (doubtful.length === 0) return [];

  // The answer is already paid for, so a folder that cannot be listed must not fail it.
  const byName = await filesByName(workspace, doubtful).catch(() => undefined);
  if (!byName) return [];
  const missing: string[] = [];
  const meant = new Map<string, string[]>();
  await paced(doubtful, undefined, ({ text, path, line }) => {
    const labels = meant.get(path) ?? meantBy(workspace, path, byName);
    meant.set(path, labels);
    if (labels.length <= MOST_NAMESAKES && !labels.some((label) => reaches(label, line))) missing.push(text);
  });
  return missing;
}

/** The deeper files that a path may be short for. One with a folder that exists as written is short for none. */
function meantBy(workspace: Workspace, path: string, byName: Map<string, string[]>): string[] {
  if (dirname(path) !== '.' && isPresent(workspace, path)) return [];
  return spellingsOf(workspace, path).flatMap((spelling) =>
    (byName.get(lastWord(spelling)) ?? []).filter((label) => endsWithPath(label, spelling)),
  );
}

/** As written, and without what prose and diffs put in front: the root, `./`, `.../`, `b/`, `@`, emphasis, unspaced script. */
function spellingsOf({ roots }: Workspace, written: string): string[] {
  const path = written.replaceAll('\\_', '_').replaceAll('\\', '/').normalize();
  const named = `${roots[0].name}/`;
  return [
    ...new Set([
      path,
      path.startsWith(named) ? path.slice(named.length) : path,
      path.replace(/^(?:(?:.*\.{3}|\.|[ab])\/|[@_+-]+|.*[^ -~](?=[\w.]))/, ''),
    ]),
  ];
}

function looksLikeFile(workspace: Workspace, { path, text }: Reference): boolean {
  if (!SOURCE_EXTENSIONS.has(extname(path).slice(1).toLowerCase()) || HOST_AND_PORT.test(text)) return false;
  if (/^(?:[\w-]+\.)+(?:com|org|net|io|dev)\/|^(?:self|this)\.\w+$|^(?:Node|Next|Vue)\.js$/.test(path)) return false;
  // What lies outside the workspace is not ours to vouch for.
  const leaves = isAbsolute(path) || /^(?:\.\.|~)[\\/]/.test(path);
  return !leaves || lengthOf(workspace, path) === 0;
}

/** 0 for a file that is not there, and no bound for one that we may not or cannot count. */
function lengthOf(workspace: Workspace, path: string): number {
  try {
    const file = admitExisting(workspace, path);
    return file.stats.isFile() ? countLines(textOf(file, file.stats.size)) : Number.POSITIVE_INFINITY;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return error.kind === 'invalid' && !isPresent(workspace, path) ? 0 : Number.POSITIVE_INFINITY;
  }
}

/** A path with spaces is cited whole but found from its last space on. */
function lastWord(path: string): string {
  const name = basename(path);
  return name.slice(name.lastIndexOf(' ') + 1).normalize();
}

function endsWithPath(label: string, path: string): boolean {
  const whole = `/${label}`.normalize();
  return whole.endsWith(`/${path}`) || whole.endsWith(` ${path}`);
}

async function filesByName(workspace: Workspace, references: Reference[]): Promise<Map<string, string[]>> {
  const { walk } = await import('./walk.ts');
  const names = references.flatMap(({ path }) => spellingsOf(workspace, path).map(lastWord));
  const byName = new Map(names.map((name): [string, string[]] => [name, []]));
  for (const root of workspace.roots) {
    await paced(await walk({ path: root.path, root }, undefined), undefined, (path) =>
      byName.get(lastWord(path))?.push(placeIn(workspace, root, path).label),
    );
  }
  return byName;
}
