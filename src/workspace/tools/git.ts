import { join, relative } from 'node:path';
import { Failure } from '../../core/failure.ts';
import { GIT_COMMANDS } from '../declarations.ts';
import { compare, type Diff } from '../diff.ts';
import { type Git, openGit } from '../git.ts';
import { admit, isWithheld, type Place, placeIn, SECRET_REASON } from '../guard.ts';
import { formatBytes, MAX_LOG_COMMITS, MAX_TEXT_FILE_BYTES } from '../limits.ts';
import { bareLines } from '../lines.ts';
import { withSlashes } from '../paths.ts';
import { changeOf, commitId, comparisonOf, rangeOf } from '../revisions.ts';
import { describeSkipped } from '../select.ts';
import { decodeText } from '../text.ts';
import type { Workspace } from '../workspace.ts';
import type { Arguments, Tool } from './arguments.ts';
import { numberedPage, page } from './page.ts';

interface Context {
  workspace: Workspace;
  repository: Git;
  place: Place;
  /** `place`, relative to where git runs. */
  within: string;
  args: Arguments;
}

const COMMANDS = { status, diff, log, show, blame };
const narrower = () => 'Give a path to see less at once.';

export const git: Tool = async (workspace, args, signal) => {
  const command = GIT_COMMANDS.find((name) => name === args.required('command'));
  if (!command) throw new Failure('invalid', `command must be one of: ${GIT_COMMANDS.join(', ')}.`);
  const place = admit(workspace, args.optional('path') ?? '.');
  const repository = await openGit(workspace, place, signal);
  const within = withSlashes(relative(repository.folder.path, place.path)) || '.';
  return COMMANDS[command]({ workspace, repository, place, within, args });
};

async function status({ workspace, repository, place, within }: Context): Promise<string> {
  const options = ['--porcelain', '-z', '--branch', '--no-renames', '--untracked-files=all'];
  const [branch = '', ...entries] = await repository.records(
    ['status', ...options, '--ignore-submodules=dirty', '--', within],
    '\0',
  );
  function* lines() {
    yield branch;
    if (entries.length === 0) yield 'No changes.';
    for (const entry of entries) {
      yield entry.slice(0, 3) + placeIn(workspace, place.root, join(repository.top, entry.slice(3))).label;
    }
  }
  return page(lines(), narrower);
}

async function diff({ workspace, repository, within, args }: Context): Promise<string> {
  const comparison = await comparisonOf(repository, args.optional('revision') ?? 'working');
  return page(diffLines(await compare(workspace, repository, comparison, within)), narrower);
}

function* diffLines({ files, skipped }: Diff): Generator<string> {
  if (skipped.length > 0) yield describeSkipped(skipped);
  else if (files.length === 0) yield 'No changes.';
  if (files.length > 0) yield `Changed (${files.length}): ${files.map((file) => file.label).join(', ')}`;
  for (const file of files) yield* bareLines(file.text);
}

const LOG = ['log', '--no-show-signature', '--no-notes', '--no-patch', '--encoding=UTF-8', '--date=short'];

async function log({ repository, within, args }: Context): Promise<string> {
  const revision = args.optional('revision') ?? 'HEAD';
  const range = await rangeOf(repository, revision);
  const commits = range ? range.from + range.dots + range.to : await commitId(repository, revision);
  const everything = within === '.' && repository.folder.path === repository.top;
  const lines = await repository.records(
    [...LOG, '--format=%h %ad %an: %s', `-${MAX_LOG_COMMITS + 1}`, commits, '--', ...(everything ? [] : [within])],
    '\n',
  );
  if (lines.length === 0) return 'No commits.';
  const more = (shown: number) => `Older commits start at revision ${lines[shown]?.split(' ', 1)[0]}.`;
  const cut = lines.length > MAX_LOG_COMMITS ? [`[Cut here. ${more(MAX_LOG_COMMITS)}]`] : [];
  return page([...lines.slice(0, MAX_LOG_COMMITS), ...cut], more);
}

async function show(context: Context): Promise<string> {
  const { workspace, repository, place, within, args } = context;
  const commit = await commitId(repository, args.optional('revision') ?? 'HEAD');
  const file = await fileAt(context, commit);
  if (file) {
    const chunks: Buffer[] = [];
    for await (const chunk of repository.output(['cat-file', 'blob', file])) chunks.push(chunk);
    return numberedPage(decodeText(Buffer.concat(chunks), place.label), args.lines(), place.label);
  }
  const message = await repository.records([...LOG, '--format=%H%n%ad %an%n%n%B', '-1', commit, '--'], '\n');
  const change = await compare(workspace, repository, await changeOf(repository, commit), within);
  function* lines() {
    yield* message;
    yield* diffLines(change);
  }
  return page(lines(), () => `For less at once, use diff with revision ${commit.slice(0, 12)}^! and a path.`);
}

/** The blob that the path names in a commit, if it names one. */
async function fileAt({ workspace, repository, place, within }: Context, commit: string): Promise<string | undefined> {
  if (within === '.') return undefined;
  const [entry = ''] = await repository.records(['ls-tree', '-z', '--long', commit, '--', within], '\0');
  const [, type, id, size] = entry.split(/\s+/, 4);
  if (type !== 'blob') return undefined;
  // What is a folder today, and was admitted as one, may have been a secret file then.
  if (isWithheld(workspace, place.path)) throw new Failure('denied', `${place.label} ${SECRET_REASON}.`);
  if (Number(size) <= MAX_TEXT_FILE_BYTES) return id;
  throw new Failure('too_large', `${place.label} is over ${formatBytes(MAX_TEXT_FILE_BYTES)}.`);
}

async function blame(context: Context): Promise<string> {
  const { repository, place, within, args } = context;
  const revision = args.optional('revision');
  const commit = await commitId(repository, revision ?? 'HEAD');
  if (!(await fileAt(context, commit))) throw new Failure('invalid', `${place.label} is not a committed file.`);
  const { start, end } = args.lines();
  const lines = await repository.records(
    [
      // `blame.ignoreRevsFile` can name any file, and git quotes from it when it complains.
      ...['blame', '--no-textconv', '--no-ignore-revs-file', '--date=short'],
      `-L${start},${Number.isFinite(end) ? end : ''}`,
      ...(revision ? [commit] : []),
      ...['--', within],
    ],
    '\n',
  );
  return page(lines, (shown) => `Continue with start=${start + shown}.`);
}
