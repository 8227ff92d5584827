import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { Failure } from '../../src/core/failure.ts';
import { parseJson, stringAt } from '../../src/core/json.ts';
import { homeOf, readText } from './user-files.ts';

export const INSTALL = 'npm install -g @google/gemini-cli';

export interface Executable {
  /** Where it was found. */
  path: string;
  command: [string, ...string[]];
  /** Unknown behind a wrapper script, until the CLI runs. */
  version: string | undefined;
}

const SCRIPT = /\.[cm]?js$/i;
const SHIM = /\.(?:cmd|bat|ps1)$/i;
const EXTENSIONS = process.platform === 'win32' ? ['.exe', '.cmd', ''] : [''];

/** Not `localeCompare`, whose first use takes 12 ms. */
export function newestFirst(a: string, b: string): number {
  const padded = (version: string) => version.replace(/\d+/g, (digits) => digits.padStart(10, '0'));
  return a === b ? 0 : padded(a) < padded(b) ? 1 : -1;
}

export function findExecutable(bin: string | undefined, env: NodeJS.ProcessEnv): Executable | undefined {
  const name = bin ?? 'gemini';
  const places = /[\\/]/.test(name) ? [resolve(name)] : folders(env).map((folder) => join(folder, name));
  const path = places.flatMap((place) => EXTENSIONS.map((extension) => place + extension)).find(isFile);
  if (!path) return undefined;
  const target = SHIM.test(path) ? shimTarget(path) : realpathSync(path);
  // Desktop hosts have no node on PATH, so a script's `#!` line cannot be relied on.
  const command: Executable['command'] = SCRIPT.test(target) ? [process.execPath, target] : [path];
  return { path, command, version: versionOf(target) };
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** PATH, then the places that a host started from the desktop has no PATH entry for. */
function folders(env: NodeJS.ProcessEnv): string[] {
  const home = homeOf({ ...env, GEMINI_CLI_HOME: undefined });
  const nvm = join(env.NVM_DIR ?? join(home, '.nvm'), 'versions', 'node');
  const nodes = existsSync(nvm) ? readdirSync(nvm).sort(newestFirst) : [];
  const volta = env.VOLTA_HOME ?? join(home, '.volta');
  return [
    // A relative entry would let a repository supply the program.
    ...(env.PATH ?? env.Path ?? '').split(delimiter).filter((folder) => /^(?:[\\/]|[a-z]:)/i.test(folder)),
    ...(env.APPDATA ? [join(env.APPDATA, 'npm')] : []),
    ...(env.npm_config_prefix ? [join(env.npm_config_prefix, 'bin')] : []),
    join(home, '.npm-global', 'bin'),
    join(home, '.local', 'bin'),
    ...nodes.map((version) => join(nvm, version, 'bin')),
    join(volta, 'bin'),
    '/opt/homebrew/bin',
    '/home/linuxbrew/.linuxbrew/bin',
    '/usr/local/bin',
  ];
}

/** The script that a Windows shim starts. Running the shim itself would take a shell. */
function shimTarget(shim: string): string {
  const relative = /"(?:%dp0%|%~dp0|\$basedir)[\\/]?([^"]+\.[cm]?js)"/i.exec(readText(shim) ?? '')?.[1];
  const target = relative && join(dirname(shim), ...relative.split(/[\\/]/));
  if (target && isFile(target)) return target;
  throw new Failure('unavailable', `${shim} does not lead to Gemini CLI's script.`, {
    fix: "Set GEMINI_BIN to the CLI's bundle/gemini.js.",
  });
}

function versionOf(script: string): string | undefined {
  const manifest = parseJson(readText(join(script, '..', '..', 'package.json')) ?? '');
  return stringAt(manifest, 'name') === '@google/gemini-cli' ? stringAt(manifest, 'version') : undefined;
}
