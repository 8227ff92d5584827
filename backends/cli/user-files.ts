import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { type ParseError, parse } from 'jsonc-parser';
import { codeOf, Failure, messageOf } from '../../src/core/failure.ts';
import { type Fields, isObject } from '../../src/core/json.ts';

/** The parent of the user's `.gemini` folder. */
export function homeOf(env: NodeJS.ProcessEnv): string {
  return env.GEMINI_CLI_HOME || (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
}

export function userPath(env: NodeJS.ProcessEnv, ...names: string[]): string {
  return join(homeOf(env), '.gemini', ...names);
}

/** Undefined when there is no such file. A pipe, which some secret managers put in place of `.env`, would block. */
export function readText(path: string): string | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : undefined;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return undefined;
    throw new Failure('unavailable', `Cannot read ${path}: ${messageOf(error)}`, { fix: 'Check its permissions.' });
  }
}

/** One of the CLI's settings files, as strictly as the CLI reads it: JSON with comments. Empty when absent. */
export function readSettings(path: string): Fields {
  const errors: ParseError[] = [];
  const settings: unknown = parse(readText(path) ?? '{}', errors);
  if (errors.length === 0 && isObject(settings)) return settings;
  throw new Failure('unavailable', `Gemini CLI cannot read ${path}: it is not valid JSON.`, {
    fix: 'Correct the file, and save it as UTF-8 without a byte order mark.',
  });
}

export function readEnvFile(path: string): NodeJS.ProcessEnv | undefined {
  const text = readText(path);
  return text === undefined ? undefined : { ...parseEnv(text.replace(/^\uFEFF/, '')) };
}

export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((found, key) => (isObject(found) ? found[key] : undefined), value);
}
