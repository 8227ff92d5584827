import { execFileSync } from 'node:child_process';

/** Runs git in a test's folder, untouched by this machine's configuration. */
export function git(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  // A large commit would leave git packing in the background.
  const quiet = ['-c', 'gc.auto=0', '-c', 'maintenance.auto=false'];
  return execFileSync('git', [...identity, ...quiet, ...args], {
    cwd,
    env,
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: 2 ** 28,
  });
}

/** Makes a folder a repository with everything in it committed. */
export function commitAll(cwd: string) {
  git(cwd, 'init', '-q', '-b', 'main');
  git(cwd, 'add', '-A', '-f');
  git(cwd, 'commit', '-q', '-m', 'Add everything');
}
