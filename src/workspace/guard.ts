import { closeSync, constants, openSync, readFileSync, type Stats, statSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { Failure } from '../core/failure.ts';
import { formatBytes, MAX_PATH_LENGTH, MAX_TEXT_FILE_BYTES } from './limits.ts';
import { absolute, contains, exists, isFolder, realPath, withSlashes } from './paths.ts';
import { isSecret, isSecretFolder } from './secrets.ts';
import { decodeText, unreadable } from './text.ts';
import type { Root, Workspace } from './workspace.ts';

/** A real path inside the workspace, and what we call it. */
export interface Place {
  path: string;
  label: string;
  root: Root;
}

export interface Skipped {
  label: string;
  reason: string;
}

export const SECRET_REASON = 'may hold secrets';

/** Where a path, as a user or the model writes it, points. Nothing is checked. */
export function locate(workspace: Workspace, given: string): string {
  const [first] = workspace.roots;
  const plain = absolute(given, first.path, workspace.home);
  const [head = '', ...rest] = withSlashes(given).split('/');
  const named = workspace.roots.find((root) => root.name === head);
  if (!named || exists(join(first.path, head))) return plain;
  const inside = resolve(named.path, `./${rest.join('/')}`);
  // The first root's name is not part of its paths, but models put it there.
  return named !== first || (inside !== first.path && exists(inside)) ? inside : plain;
}

/** Whether `given` names something that exists, inside the workspace or not. */
export function isPresent(workspace: Workspace, given: string): boolean {
  return isUsable(workspace, given) && exists(locate(workspace, given));
}

function isUsable(workspace: Workspace, given: string): boolean {
  if (given === '' || given.length > MAX_PATH_LENGTH || given.includes('\0')) return false;
  // Merely looking at a network path makes Windows sign in to that host.
  const path = locate(workspace, given);
  return !path.startsWith('\\\\') || workspace.roots.some((root) => contains(root.path, path));
}

/** The one gate for a path that someone names. It need not exist; links are followed as far as it does. */
export function admit(workspace: Workspace, given: string): Place {
  if (!isUsable(workspace, given)) {
    throw new Failure('invalid', `${JSON.stringify(given.slice(0, 200))} is not a usable path.`);
  }
  const written = locate(workspace, given);
  const path = realPath(written);
  const root = workspace.roots.find((each) => contains(each.path, path));
  if (!root) {
    throw new Failure('denied', `${given} is outside the workspace (${workspace.roots[0].path}).`, {
      fix: 'Add its folder to `include_directories`.',
    });
  }
  const secret = isFolder(path) ? isSecretFolder : isSecret;
  if (secret(written) || secret(path) || workspace.isClosed(path)) {
    throw new Failure('denied', `${given} ${SECRET_REASON}, so it is never read, sent or written.`, {
      fix: 'Leave it out, or use a copy without the secrets, such as .env.example.',
    });
  }
  return placeIn(workspace, root, path);
}

/** As `admit`, for a file or folder that must exist. */
export function admitExisting(workspace: Workspace, given: string): Place & { stats: Stats } {
  const place = admit(workspace, given);
  let stats: Stats;
  try {
    stats = statSync(place.path);
  } catch (cause) {
    const { message } = unreadable(given, cause);
    throw new Failure('invalid', message, { cause, fix: `Relative paths start from ${workspace.roots[0].path}.` });
  }
  if (!stats.isFile() && !stats.isDirectory()) throw new Failure('invalid', `${given} is not a regular file.`);
  return { ...place, stats };
}

/** For paths that a walk or git produced below an admitted folder, which pass through no link. */
export function isWithheld(workspace: Workspace, path: string): boolean {
  return isSecret(path) || workspace.isClosed(path);
}

export function placeIn(workspace: Workspace, root: Root, path: string): Place {
  // A later root may hold an earlier one, whose files keep their shorter names.
  const owner = workspace.roots.find((each) => contains(each.path, path)) ?? root;
  const inside = withSlashes(path.slice(owner.path.length + sep.length));
  const label = owner === workspace.roots[0] ? inside || '.' : inside ? `${owner.name}/${inside}` : owner.name;
  return { path, label, root: owner };
}

/** Opens an admitted file, unless it has since been swapped for a link. A pipe in its place cannot block. */
export function withFile<T>({ path, label }: Pick<Place, 'path' | 'label'>, use: (descriptor: number) => T): T {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    return use(descriptor);
  } catch (cause) {
    throw unreadable(label, cause);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function bytesOf(file: Pick<Place, 'path' | 'label'>): Buffer {
  return withFile(file, (descriptor) => readFileSync(descriptor));
}

export function textOf(file: Pick<Place, 'path' | 'label'>, bytes: number): string {
  if (bytes > MAX_TEXT_FILE_BYTES) {
    const limit = formatBytes(MAX_TEXT_FILE_BYTES);
    throw new Failure('too_large', `${file.label} is ${formatBytes(bytes)}; the limit for a text file is ${limit}.`);
  }
  return decodeText(bytesOf(file), file.label);
}

/** A failure about one file of many, as the reason why it is left out. */
export function skippedFor(label: string, error: unknown): Skipped {
  if (!(error instanceof Failure)) throw error;
  return { label, reason: error.message.replace(`${label} `, '').replace(/^is |\.$/g, '') };
}
