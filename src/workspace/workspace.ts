import { basename, dirname, join, resolve } from 'node:path';
import { Failure } from '../core/failure.ts';
import { MAX_INCLUDED_FOLDERS, MAX_PATH_LENGTH } from './limits.ts';
import { absolute, contains, exists, isFolder, realPath } from './paths.ts';
import { HOME_CREDENTIAL_FOLDERS, isSecretFolder, SYSTEM_CREDENTIAL_PATHS } from './secrets.ts';

export interface Root {
  /** Real. */
  path: string;
  /** Unique. The paths of every root but the first are written with it in front. */
  name: string;
}

export interface Workspace {
  /** The first is `cwd`. */
  roots: [Root, ...Root[]];
  home: string;
  /** Whether a real path lies in a credential folder or in one of our own. */
  isClosed(path: string): boolean;
  /** Tells the model which folders it has and how paths are written. */
  describe(): string;
}

export interface WorkspaceOptions {
  cwd: string;
  /** Relative ones start from `cwd`. */
  include: readonly string[];
  /** Every root must lie in one of these, unless there are none. */
  allowed: readonly string[];
  home: string;
  /** Never readable, even inside a root. */
  forbidden: readonly string[];
}

/** Resolving the closed folders takes some forty system calls, so questions that come close together share the result. */
const FRESH_MS = 1000;
let resolved: { key: string; at: number; home: string; closed: string[] } | undefined;

function closedFolders({ home: given, forbidden }: WorkspaceOptions): { home: string; closed: string[] } {
  const key = [given, ...forbidden].join('\0');
  if (resolved?.key === key && performance.now() - resolved.at < FRESH_MS) return resolved;
  const home = realPath(resolve(given));
  const folders = [
    ...forbidden,
    ...HOME_CREDENTIAL_FOLDERS.map((folder) => join(home, folder)),
    ...SYSTEM_CREDENTIAL_PATHS,
  ];
  const closed = folders.map((path) => realPath(absolute(path, '.', home)).toLowerCase());
  resolved = { key, at: performance.now(), home, closed };
  return resolved;
}

export function openWorkspace(options: WorkspaceOptions): Workspace {
  if (options.include.length > MAX_INCLUDED_FOLDERS) {
    throw new Failure('too_large', `A workspace takes at most ${MAX_INCLUDED_FOLDERS} further folders.`, {
      fix: 'Name a folder above them.',
    });
  }
  const { home, closed } = closedFolders(options);
  const real = (path: string, base = '.') => realPath(absolute(path, base, home));
  const allowed = options.allowed.map((path) => real(path));
  const isClosed = (path: string) => {
    const folded = path.toLowerCase();
    return closed.some((folder) => contains(folder, folded));
  };

  function admit(given: string, base?: string): string {
    if (given.length > MAX_PATH_LENGTH) {
      throw new Failure('invalid', `${JSON.stringify(given.slice(0, 200))} is too long to be a folder.`);
    }
    const path = real(given, base);
    const fix = "Start in the project's own folder, or pass it as `cwd` or in `include_directories`.";
    if (dirname(path) === path || contains(path, home)) {
      throw new Failure('denied', `${path} is too wide to be a workspace.`, { fix });
    }
    if (isClosed(path) || isSecretFolder(path) || (given !== path && isSecretFolder(given))) {
      throw new Failure('denied', `${path} holds credentials or private state, so it cannot be a workspace.`, { fix });
    }
    if (allowed.length > 0 && !allowed.some((folder) => contains(folder, path))) {
      throw new Failure('denied', `${path} is outside the allowed folders (${allowed.join(', ')}).`, {
        fix: 'Add it to GEMINI_MCP_ROOTS.',
      });
    }
    if (!isFolder(path)) {
      throw new Failure('invalid', `${path} ${exists(path) ? 'is not a folder' : 'does not exist'}.`, { fix });
    }
    return path;
  }

  const cwd = admit(options.cwd);
  const roots: Workspace['roots'] = [{ path: cwd, name: basename(cwd) }];
  for (const given of options.include) {
    const path = admit(given, cwd);
    if (!roots.some((root) => contains(root.path, path))) roots.push({ path, name: freeName(basename(path), roots) });
  }
  return { roots, home, isClosed, describe: () => describe(roots) };
}

/** A name that is also an entry of the first root would make `name/file` mean two things. */
function freeName(wanted: string, roots: Workspace['roots']): string {
  for (let count = 1; ; count++) {
    const name = count === 1 ? wanted : `${wanted}-${count}`;
    if (!roots.some((root) => root.name === name) && !exists(join(roots[0].path, name))) return name;
  }
}

function describe([first, ...others]: Workspace['roots']): string {
  const main = `The workspace is the folder ${JSON.stringify(first.name)}. Write paths relative to it, without its name.`;
  if (others.length === 0) return main;
  const names = others.map((root) => JSON.stringify(`${root.name}/`)).join(', ');
  return `${main}\nIt also has other folders, whose paths start with: ${names}.`;
}
