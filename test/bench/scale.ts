import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { rgPath } from '@vscode/ripgrep';
import { execa } from 'execa';
import { Connection } from '../../src/state/connection.ts';
import { serveHttp } from '../support/http.ts';
import { createUser } from '../support/product.ts';
import { PACKAGED } from './contenders.ts';
import { JOBS, source, writeTree } from './jobs.ts';
import { median, ms, must, repeat, timed } from './measure.ts';
import { SET_UP_JOBS } from './set-up-jobs.ts';
import { TOOLSET_JOBS } from './toolset-jobs.ts';

const RUNS = 3;

/** Calls a tool, waits for its task and reads every page. */
export async function whole(server, name, args) {
  const options = { timeout: 600_000 };
  let result = await server.call(name, typeof args === 'function' ? args() : args, options);
  let text = result.text;
  while (result.meta?.task && (result.meta.next_offset || result.meta.status === 'running')) {
    result = await server.call(
      'gemini_task',
      { action: 'get', id: result.meta.task, offset: result.meta.next_offset },
      options,
    );
    text += result.text;
  }
  return text;
}

/** The median of a few runs, after one that loads the code. */
async function measure(run, expected) {
  const checked = async () => {
    const text = await run();
    must(text.includes(expected), text);
  };
  await checked();
  return median(await repeat(RUNS, () => timed(checked)));
}

/** The longest that a ping waited while `work` ran. */
async function slowestPing(server, work) {
  let [slowest, isRunning] = [0, true];
  const running = work().finally(() => {
    isRunning = false;
  });
  while (isRunning) {
    slowest = Math.max(slowest, await timed(() => server.client.ping()));
    await sleep(5);
  }
  await running;
  return slowest;
}

async function timeTool(user, server, tool, expected) {
  const overStdio = await measure(() => whole(server, ...tool), expected);
  const ping = await slowestPing(server, () => whole(server, ...tool));
  const remote = await (await serveHttp(user, { env: { GEMINI_MCP_ROOTS: user.project } })).connect();
  return [overStdio, await measure(() => whole(remote, ...tool), expected), ping];
}

async function timeJob(google, job, size) {
  google.reset();
  google.polls = { file: 0, document: 0, batch: 0 };
  const env = { GEMINI_MCP_TOOLSETS: 'all' };
  const user = createUser(google, job.accounts ?? ['api'], { env, bin: PACKAGED });
  const server = await user.connect();
  const { tool, command, input, before, expected } = await job.prepare({ user, server, google }, size);
  const [overStdio, overHttp, ping] = tool ? await timeTool(user, server, tool, expected) : [];
  await user.close();
  const shell = () => {
    before?.();
    return user.run(command, { input }).then(({ stdout, stderr }) => stdout + stderr);
  };
  const fromShell = command && (await measure(shell, expected));
  rmSync(user.project, { recursive: true });
  return [overStdio, overHttp, fromShell, ping].map((time) => (time ? ms(time) : ''));
}

/** From the question that sets off the pruning until the last old session has gone. It can happen only once. */
async function timeExpiry(google, count: number) {
  const user = createUser(google, ['api'], { bin: PACKAGED });
  writeFileSync(join(user.project, 'a.ts'), source(1, 1e6));
  const earlier = await user.connect();
  await repeat(count, () => earlier.query('hi', { files: ['a.ts'] }).then(() => google.reset()));
  await earlier.close();
  const db = new Connection(join(user.state, 'state.db'));
  must(db.run('UPDATE sessions SET updated = 0') === count, count);
  const server = await user.connect();
  const began = performance.now();
  const ping = await slowestPing(server, async () => {
    await server.query('hi');
    while (db.get('SELECT 1 FROM sessions WHERE updated = 0')) await sleep(5);
  });
  const took = performance.now() - began;
  db.close();
  await user.close();
  return [took, ping].map(ms);
}

export const SCALE = {
  async *expiry(google) {
    const [few, many] = [await timeExpiry(google, 20), await timeExpiry(google, 200)];
    yield [
      'Expiry in the background, sessions of 1 MB',
      '20 / 200',
      `${few[0]} / ${many[0]}`,
      '',
      '',
      `${few[1]} / ${many[1]}`,
    ];
  },

  /** BENCH_JOB, a regular expression, narrows it to some jobs. */
  async *scale(google) {
    for (const job of [...JOBS, ...TOOLSET_JOBS, ...SET_UP_JOBS].filter(({ name }) =>
      name.match(process.env.BENCH_JOB ?? ''),
    )) {
      const results = await repeat(job.sizes.length, (at) => timeJob(google, job, job.sizes[at]));
      const column = (at) =>
        results
          .map((cells) => cells[at])
          .filter(Boolean)
          .join(' / ');
      yield [job.name, job.sizes.map((size) => size.toLocaleString('en')).join(' / '), ...[0, 1, 2, 3].map(column)];
    }
  },

  async *search(google) {
    const user = createUser(google, ['api'], { bin: PACKAGED });
    writeTree(user.project, 50_000, 1000);
    const call = { name: 'search', args: { pattern: 'value777 ' } };
    google.script(({ body }) => body.contents.at(-1).parts[0].functionResponse?.response.output ?? { calls: [call] });
    const server = await user.connect();
    const ours = () => measure(() => whole(server, 'gemini_query', { prompt: 'hi' }), 'file777.ts');
    const bare = () =>
      measure(
        async () => (await execa(rgPath, ['-n', call.args.pattern, '.'], { cwd: user.project })).stdout,
        'file777.ts',
      );
    const rounds = await repeat(3, async () => [await ours(), await bare()]);
    const [mine, floor] = [0, 1].map((at) => median(rounds.map((round) => round[at])));
    await user.close();
    yield [
      `Question with one search; bare ripgrep takes ${ms(floor)}`,
      '50,000',
      `${ms(mine)} (${(mine / floor).toFixed(2)}x)`,
      '',
      '',
      '',
    ];
  },
};
