import { chmodSync, mkdirSync, rmdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { errors, startEmulator } from '../../emulator/index.ts';
import { GEMINI_BIN } from '../../support/gemini-home.ts';
import { createUser } from '../../support/product.ts';
import { scratch } from '../../support/scratch.ts';
import { PATIENT, running } from './processes.ts';

const google = await startEmulator();
afterAll(() => google.close());

test('a CLI behind a wrapper that replaces NODE_OPTIONS is asked nothing, and the cause is named', async ({
  onTestFinished,
}) => {
  const me = createUser(google, ['cli', 'api']);
  onTestFinished(me.close);
  writeFileSync(join(me.home, '.gemini/GEMINI.md'), 'PRIVATE memory');
  const script = `#!/bin/sh\nNODE_OPTIONS='${me.env.NODE_OPTIONS}' exec node "${GEMINI_BIN}" "$@"\n`;
  const wrapper = join(scratch({ gemini: script }), 'gemini');
  chmodSync(wrapper, 0o755);
  const server = await me.connect({ env: { GEMINI_BIN: wrapper } });

  expect((await server.query('hi', { backend: 'cli' })).text).toMatch(/NODE_OPTIONS.*GEMINI_BIN/s);
  expect((await server.query('hi')).footer).toContain('failover from cli');
  expect(google.requests.map(({ via }) => via)).toEqual(['api']);
  await expect.poll(() => running(me.state), PATIENT).toEqual([]);
});

test("the CLI's lock is tried often, and never taken from its holder", async ({ onTestFinished }) => {
  const me = createUser(google, ['cli']);
  onTestFinished(me.close);
  const [lock, tries] = [join(me.home, '.gemini/projects.json.lock'), join(scratch({ tries: '' }), 'tries')];
  const spy = `const fs = require('fs'), { mkdir } = fs;
    fs.mkdir = (path, ...rest) => {
      if (path === ${JSON.stringify(lock)}) fs.appendFileSync(${JSON.stringify(tries)}, '.');
      return mkdir(path, ...rest);
    };`;
  me.env.NODE_OPTIONS += ` --require ${JSON.stringify(join(scratch({ 'spy.cjs': spy }), 'spy.cjs'))}`;
  mkdirSync(lock);
  // So that it does not go stale.
  utimesSync(lock, 0, Date.now() / 1000 + 3600);
  google.reset();
  const asked = (await me.connect()).query('hi');
  await expect.poll(() => statSync(tries).size, PATIENT).toBeGreaterThan(200);
  expect(google.requests).toEqual([]);
  rmdirSync(lock);
  expect((await asked).answer).toBe('echo: hi');
});

describe("a CLI that parses Google's replies out of the script's sight", () => {
  // Loaded first, it lets a replacement of JSON.parse see ACP's messages and nothing else.
  const blind = `const { parse } = JSON;
    let current = parse;
    if (process.argv.includes('--acp')) Object.defineProperty(JSON, 'parse', {
      get: () => current,
      set: (hook) => { current = (text, reviver) => (/"jsonrpc"/.test(text) ? hook : parse)(text, reviver); },
    });`;
  const me = createUser(google, ['cli']);
  me.env.NODE_OPTIONS += ` --require ${JSON.stringify(join(scratch({ 'blind.cjs': blind }), 'blind.cjs'))}`;
  let server: Awaited<ReturnType<typeof me.connect>>;
  beforeAll(async () => {
    writeFileSync(join(me.home, '.gemini/GEMINI.md'), 'PRIVATE memory');
    server = await me.connect();
  });
  afterAll(me.close);

  test.each(['MAX_TOKENS', 'RECITATION', 'SAFETY'])('flags half an answer that ended with %s', async (finishReason) => {
    google.next({ text: 'Half', finishReason });
    expect((await server.query('hi')).footer).toContain('MAY BE CUT OFF');
    expect(JSON.stringify(google.requests.at(-1).body)).not.toContain('PRIVATE');
  });

  test.each([
    ['is cut', { after: 'cut' }],
    ['is reset', { after: 'reset' }],
    ['ends in an error', { after: 'error', ...errors.internal() }],
    ['ends in a bare error', { after: 'bare-error', ...errors.internal() }],
  ])('starts again when the stream %s', async (_, fault) => {
    google.next({ text: 'Half', ...fault }, 'Whole');
    expect((await server.query('hi')).answer).toBe('Whole');
  });
});
