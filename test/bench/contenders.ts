import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { KEYS } from '../emulator/index.ts';
import { GEMINI_BIN } from '../support/gemini-home.ts';
import { connect, createUser } from '../support/product.ts';
import { cpuOf, must, repeat, timed } from './measure.ts';

const FOLDER = resolve('.cache/bench');
const installed = (path: string) => join(FOLDER, 'node_modules', path);

export const PACKAGED = installed('@gemini-mcp/server/bin/gemini-mcp.js');

/** Installs our tarball and the two peers side by side. */
export async function install() {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, 'package.json'), '{}');
  for (const stale of [installed('@gemini-mcp'), join(FOLDER, 'package-lock.json')])
    rmSync(stale, { recursive: true, force: true });
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', FOLDER]);
  const packages = [`./${stdout.trim()}`, 'gemini-mcp-tool@1.1.8', '@rlabs-inc/gemini-mcp@0.8.1'];
  await execa('npm', ['install', '--ignore-scripts', '--no-bin-links', '--prefer-offline', ...packages], {
    cwd: FOLDER,
  });
}

/** Each starts one server for a user of its own, and asks it checked questions. */
export function contenders(google) {
  let asked = 0;
  const files = { 'src/index.ts': 'export {};\n' };
  const contender = (accounts, bin, tool, args = {}, prepare = (_user) => ({})) => {
    const user = createUser(google, accounts, { files, bin: PACKAGED });
    const env = { ...user.env, ...prepare(user) };
    return {
      user,
      async start() {
        const server = await connect({ bin, env, cwd: user.project });
        await server.client.listTools();
        const ask = async () => {
          const prompt = `question number ${++asked}.`;
          const result = await server.call(tool, { prompt, ...args }, { timeout: 300_000 });
          must(!result.isError && result.text.includes(`echo: ${prompt}`), result);
          return result;
        };
        return { ...server, ask };
      },
    };
  };
  return {
    ours: (...accounts) => contender(accounts, PACKAGED, 'gemini_query'),
    mostUsed: () =>
      contender(['cli'], installed('gemini-mcp-tool/dist/index.js'), 'ask-gemini', { model: 'flash' }, (user) => {
        symlinkSync(GEMINI_BIN, join(user.env.PATH, 'gemini'));
        return { GEMINI_MCP_BACKEND: 'gemini', GEMINI_CLI_TRUST_WORKSPACE: 'true' };
      }),
    fastest: () =>
      contender([], installed('@rlabs-inc/gemini-mcp/dist/index.js'), 'gemini-query', { model: 'flash' }, () => ({
        GEMINI_API_KEY: KEYS.api,
        GEMINI_FLASH_MODEL: 'gemini-3.8-flash',
        QUIET: 'true',
      })),
  };
}

/** Wall times of `count` questions, and the CPU that the server and its children used for each. */
export async function series(server, count: number, gapMs = 0) {
  const before = cpuOf(server.pid);
  const walls = await repeat(count, async () => {
    if (gapMs) await sleep(gapMs);
    return timed(server.ask);
  });
  return { walls, cpu: (cpuOf(server.pid) - before) / count };
}

export async function withServer(contender, work) {
  const server = await contender.start();
  try {
    return await work(server);
  } finally {
    await server.close();
  }
}
