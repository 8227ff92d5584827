import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';

/** Both paths are absolute and normalised. A folder contains itself. */
export function contains(folder: string, path: string): boolean {
  return path.startsWith(folder) && (path === folder || path[folder.length] === sep || folder.endsWith(sep));
}

/** The real path of as much of `path` as exists, followed by the rest. */
export function realPath(path: string): string {
  try {
    // Asked first because most credential folders are absent, and an exception for each would slow every question.
    if (existsSync(path)) return realpathSync.native(path);
  } catch {}
  const parent = dirname(path);
  return parent === path ? path : join(realPath(parent), basename(path));
}

/** True for a dangling link too. */
export function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function absolute(path: string, base: string, home: string): string {
  return /^~(?:$|[\\/])/.test(path) ? join(home, path.slice(1)) : resolve(base, path);
}

export function withSlashes(path: string): string {
  return sep === '/' ? path : path.replaceAll(sep, '/');
}

/** The nearest folder at or above `folder` that is the top of a git work tree. */
export function repositoryTop(folder: string): string | undefined {
  if (exists(join(folder, '.git'))) return folder;
  const parent = dirname(folder);
  return parent === folder ? undefined : repositoryTop(parent);
}
