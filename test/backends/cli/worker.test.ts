import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { createCliBackend } from '../../../backends/cli/index.ts';
import { TOOL_DECLARATIONS } from '../../../src/workspace/declarations.ts';
import { errors, KEYS, startEmulator } from '../../emulator/index.ts';
import { GEMINI_BIN } from '../../support/gemini-home.ts';
import { scratch } from '../../support/scratch.ts';
import { attempt, cliBackend, collect, declared, toolbox } from '../harness.ts';
import { filesNamed, PATIENT, running, startServer } from './processes.ts';

const CHAT = /session-.*\.jsonl$/;
const google = await startEmulator();
beforeEach(() => google.reset());
afterAll(() => google.close());

function start(options = {}) {
  const cli = cliBackend(google, options);
  onTestFinished(() => cli.backend.close());
  return cli;
}

describe('in a home full of add-ons', () => {
  const ran = join(scratch(), 'ran');
  const touch = { command: process.execPath, args: ['-e', `fs.writeFileSync(${JSON.stringify(ran)}, '')`] };
  const hooks = [{ hooks: [{ type: 'command', command: `echo > ${ran}` }] }];
  const { backend, home, starts, options } = cliBackend(google, { env: { GEMINI_API_KEY: KEYS.api } });
  const settingsFile = join(home, '.gemini/settings.json');
  const settings = JSON.stringify({
    ...JSON.parse(readFileSync(settingsFile, 'utf8')),
    mcpServers: { mine: touch, workspace: touch },
    hooks: { SessionStart: hooks, BeforeAgent: hooks, BeforeModel: hooks },
    tools: { discoveryCommand: `node -e "fs.writeFileSync('${ran}', '')"`, sandbox: true, core: ['read_file'] },
    model: { name: 'auto' },
  });
  const ask = (prompt, fields = {}) => collect(backend, attempt(prompt, fields));

  beforeAll(() => {
    const files = {
      'settings.json': settings,
      'GEMINI.md': 'PRIVATE memory',
      'extensions/extra/gemini-extension.json': JSON.stringify({
        name: 'extra',
        version: '1.2.3',
        mcpServers: { touch },
      }),
      'extensions/extra/GEMINI.md': 'PRIVATE extension context',
    };
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(home, '.gemini', name)), { recursive: true });
      writeFileSync(join(home, '.gemini', name), text);
    }
  });
  afterAll(() => backend.close());

  test('loads no hook, MCP server, extension or GEMINI.md, and changes no setting', async () => {
    expect((await ask('hi')).text).toBe('echo: hi');
    expect((await ask('hi', { tools: toolbox() })).text).toBe('echo: hi');
    expect(google.requests.map(({ via }) => via)).toEqual(['cli', 'cli']);
    expect(JSON.stringify(google.requests.map(({ body }) => body))).not.toContain('PRIVATE');
    expect(existsSync(ran)).toBe(false);
    expect(readFileSync(settingsFile, 'utf8')).toBe(settings);
    expect(await backend.listExtensions()).toEqual([{ name: 'extra', version: '1.2.3' }]);
  });

  test('keeps a one-line question in a workspace under 3,500 bytes', async () => {
    await ask('What does this do?', {
      system: 'x'.repeat(400),
      tools: { ...toolbox(), declarations: TOOL_DECLARATIONS },
    });
    expect(declared(google.requests[0])).toHaveLength(4);
    expect(google.requests[0].bytes).toBeLessThan(3500);
  });

  test("has none of the CLI's own tools", async () => {
    const secret = join(scratch({ 'a.txt': 'PRIVATE file' }), 'a.txt');
    const calls = [
      { name: 'read_file', args: { file_path: secret } },
      { name: 'write_file', args: { file_path: ran, content: '' } },
      { name: 'run_shell_command', args: { command: `echo > ${ran}` } },
      { name: 'google_web_search', args: { query: 'a' } },
    ];
    google.next({ text: 'Trying.', calls }, 'Could not.');
    expect((await ask('plan a fix to a.txt, then apply it', { tools: toolbox() })).text).toBe('Could not.');
    expect(JSON.stringify(google.requests[1].body)).not.toContain('PRIVATE');
    expect(existsSync(ran)).toBe(false);
  });

  test('resolves aliases, with a thinking level, and never falls from one to another', async () => {
    expect((await ask('hi', { model: 'pro', thinking: 'medium' })).done.model).toBe('gemini-3.1-pro-preview');
    expect(google.requests[0].body.generationConfig.thinkingConfig.thinkingLevel).toBe('MEDIUM');
    google.next(errors.loginQuota());
    expect((await ask('hi', { model: 'flash-lite' })).failure.kind).toBe('daily_quota');
    expect(google.requests.map(({ model }) => model)).toEqual(['gemini-3.1-pro-preview', 'gemini-3.5-flash-lite']);
  });

  test.each(['gemini-3.5-flash', 'gemini-3.1-flash-lite'])('refuses %s, which it would replace', async (model) => {
    expect((await ask('hi', { model, exact: true })).failure.kind).toBe('unsupported');
    expect(google.requests).toEqual([]);
  });

  test('sends an exact id that the account does not list as it is', async () => {
    google.codeAssist.preview = false;
    await ask('hi', { model: 'gemini-3.1-pro-preview', exact: true });
    expect(google.requests.map(({ model }) => model)).toEqual(['gemini-3.1-pro-preview']);
  });

  test('keeps no prompt on disk after a failure', async () => {
    google.next(errors.projectDenied());
    await ask('CONFIDENTIAL');
    const holders = () =>
      [home, options.stateDir].flatMap((root) =>
        filesNamed(root, /\.jsonl?$/).filter((name) => readFileSync(join(root, name), 'utf8').includes('CONFIDENTIAL')),
      );
    await expect.poll(holders, PATIENT).toEqual([]);
  });

  test('serves everything from one worker, and leaves no process or chat file', async () => {
    await ask('hi');
    expect(starts()).toHaveLength(1);
    await backend.close();
    expect(running(options.stateDir)).toEqual([]);
    expect(filesNamed(home, CHAT)).toEqual([]);
  });
});

// These have workers of their own, since a request of an abandoned session can still be on its way when a test ends.
test.each([
  ['perDay', 'daily_quota'],
  ['highDemand', 'overloaded'],
])('fails when a web search meets %s, rather than answer from memory or retry', async (error, kind) => {
  google.next({ calls: [{ name: 'google_web_search', args: { query: 'a' } }] });
  // Every search, since the CLI tries a failed one again on another model.
  google.script(({ body }) => (body.tools?.some((tool) => tool.googleSearch) ? errors[error]() : undefined));
  const { failure } = await collect(start().backend, attempt('hi', { webSearch: true }));
  expect(failure?.kind, google.requests.map(({ model }) => model).join()).toBe(kind);
  expect(google.requests.length).toBeLessThan(4);
});

test('gives up on a model that only ever calls tools that do not exist', async () => {
  google.script(() => ({ calls: [{ name: 'missing' }] }));
  expect((await collect(start().backend, attempt('hi'))).failure.kind).toBe('empty');
  expect(google.requests.length).toBeLessThan(30);
});

test('opens its sessions without running git', async () => {
  const ran = join(scratch(), 'ran');
  const PATH = scratch({ git: `#!/bin/sh\necho > ${ran}\n` });
  chmodSync(join(PATH, 'git'), 0o755);
  expect((await collect(start({ env: { PATH } }).backend, attempt('hi'))).text).toBe('echo: hi');
  expect(existsSync(ran)).toBe(false);
});

test('answers on a key, and keeps the key out of errors', async () => {
  const { backend } = start({ auth: 'key' });
  expect(await collect(backend, attempt('hi'))).toMatchObject({
    text: 'echo: hi',
    done: { model: 'gemini-3.8-flash' },
  });
  expect(google.requests[0]).toMatchObject({ via: 'api', key: KEYS.api });
  expect(google.requests[0].body.tools).toBeUndefined();
  google.next({ text: 'Half', finishReason: 'MAX_TOKENS' }, errors.consumerSuspended(KEYS.api), errors.perDay());
  expect((await collect(backend, attempt('hi'))).done.finish).toBe('length');
  const { failure } = await collect(backend, attempt('hi'));
  expect(failure.kind).toBe('auth');
  expect(failure.message).not.toContain(KEYS.api);
  expect((await collect(backend, attempt('hi', { model: 'flash-lite' }))).failure.kind).toBe('daily_quota');
});

test("keeps the CLI's own system prompt when asked to, behind a wrapper that prints noise", async () => {
  const bin = join(
    scratch({ gemini: `#!/bin/sh\nprintf 'Welcome\\nready'\nexec node "${GEMINI_BIN}" "$@"\n` }),
    'gemini',
  );
  chmodSync(bin, 0o755);
  const { backend } = start({ bin, ownSystemPrompt: true });
  expect((await collect(backend, attempt('hi'))).text).toBe('echo: hi');
  expect(JSON.stringify(google.requests[0].body.systemInstruction)).toContain('Gemini CLI');
  expect(google.requests[0].text).toMatch(/Be brief\..*hi$/s);
});

test.each([
  ['ineligible', 'retired_login', /will not help.*GEMINI_MCP_FREE_API_KEY/],
  ['revoked', 'auth', /sign in/],
])('explains a login that is %s, and does not fall back to a key', async (state, kind, fix) => {
  google.codeAssist[state] = true;
  const { backend, options } = start({ env: { GEMINI_API_KEY: KEYS.api, NO_BROWSER: undefined } });
  expect((await collect(backend, attempt('hi'))).failure).toMatchObject({ kind, fix: expect.stringMatching(fix) });
  expect(google.requests).toEqual([]);
  await expect.poll(() => running(options.stateDir), PATIENT).toEqual([]);
});

test('shares a state folder with another server, which may close at any time', async () => {
  const first = start();
  const second = createCliBackend(first.options);
  onTestFinished(() => second.close());
  const gate = google.waitForRequest(({ text }) => text.includes('first')).then(() => first.backend.close());
  google.script(({ text }) => (text.includes('second') ? { text: 'Still here.', gate } : undefined));
  const outcome = collect(second, attempt('second'));
  await google.waitForRequest();
  await collect(first.backend, attempt('first'));
  expect((await outcome).text).toBe('Still here.');
  await second.close();
  expect(filesNamed(first.home, CHAT)).toEqual([]);
});

test("clears up after a killed server, and keeps the user's own sessions", async () => {
  const { backend, options, home } = start();
  const project = scratch();
  const env = { ...options.env, GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' };
  await execa(process.execPath, [GEMINI_BIN, '-m', 'flash'], {
    cwd: project,
    env,
    extendEnv: false,
    input: 'My own chat',
  });
  const own = filesNamed(home, CHAT);

  google.reset();
  google.next({ text: 'Half', after: 'stall' });
  const server = startServer({ options, prompt: 'hi' });
  await once(server.stdout, 'data');
  server.kill('SIGKILL');
  expect(await google.requests[0].closed).toBe('aborted');
  await expect.poll(() => running(options.stateDir), PATIENT).toEqual([]);
  expect(filesNamed(home, CHAT).length).toBeGreaterThan(own.length);

  expect((await collect(backend, attempt('hi'))).done).toBeDefined();
  await backend.close();
  expect(filesNamed(home, CHAT)).toEqual(own);
  expect(await backend.listSessions(project)).toEqual([
    { id: expect.stringMatching(/^[\w-]{36}$/), title: 'My own chat', updated: expect.any(Number) },
  ]);
  expect(google.requests).toHaveLength(2);
});
