import { execFileSync } from 'node:child_process';
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import { Sessions } from '../../src/sessions/sessions.ts';
import { IN_MEMORY } from '../../src/state/connection.ts';
import { Owners } from '../../src/state/owners.ts';
import { Store } from '../../src/state/store.ts';
import { startEmulator } from '../emulator/index.ts';
import { createUser } from '../support/product.ts';

const MB = 1024 * 1024;
const google = await startEmulator();
const me = createUser(google, ['api'], {
  files: { 'a.txt': 'one\n' },
  env: { NODE_OPTIONS: '--max-old-space-size=512' },
});
const server = await me.connect();
afterAll(() => Promise.all([me.close(), google.close()]));
afterEach(async () => {
  google.reset();
  expect((await server.query('still there?')).answer).toContain('still there?');
  google.reset();
});

const many = (length, item) => Array.from({ length }, (_, index) => item(index));
const nested = (levels) => (levels === 0 ? { type: 'string' } : { type: 'array', items: nested(levels - 1) });
const refusal = (result) => (result.isError ? result.text : 'It was not refused.');

describe('refused before any model is asked', () => {
  const doubling = many(40, (n) => [`d${n}`, { anyOf: many(2, () => ({ $ref: `#/$defs/d${n + 1}` })) }]);
  const $defs = { ...Object.fromEntries(doubling), d40: { type: 'string' } };

  test.each([
    ['a long list', { files: many(20_001, () => 1) }, 'files has 20,001 entries; the limit is 20,000'],
    ['too many globs', { files: many(1001, (n) => `${n}*`) }, 'more than 1000 folders and globs'],
    ['a glob of many choices', { files: ['{?,?}'.repeat(13)] }, 'too many wildcards'],
    ['too many folders', { include_directories: many(101, () => '.') }, 'at most 100 further folders'],
    ['a long folder name', { cwd: 'a/'.repeat(100_000) }, 'too long to be a folder'],
    ['too many @ words', { prompt: many(20_001, (n) => `@a${n}`).join(' ') }, 'more than 20,000 different @ words'],
    ['a deep schema', { response_schema: nested(100) }, 'nested more than 100 levels'],
    ['a large schema', { response_schema: { description: 'x'.repeat(200_000) } }, 'over 200,000 characters'],
    ['a schema that is only itself', { response_schema: { $ref: '#' } }, 'refers to itself without end'],
    ['a schema that doubles', { response_schema: { $defs, $ref: '#/$defs/d0' } }, 'references multiply'],
  ])('%s', async (_, args, message) => {
    expect(refusal(await server.query('hi', args))).toContain(message);
    expect(google.requests).toEqual([]);
  });

  test('a request past the size of a message, while another call goes on', async () => {
    let open;
    google.next({ text: 'kept', gate: new Promise((resolve) => (open = resolve)) });
    const other = server.query('first');
    await expect(server.query('x'.repeat(64 * MB))).rejects.toThrow('The request is over 64 MB');
    open();
    expect((await other).answer).toBe('kept');
  });
});

describe('answers', () => {
  test('a pattern that backtracks on the answer is stopped, and other questions go on meanwhile', async () => {
    google.next(`"${'a'.repeat(60)}!"`);
    const runaway = server.query('hi', { response_schema: { type: 'string', pattern: '^(a+)+$' } });
    await expect.poll(() => google.requests.length, { timeout: 30_000 }).toBe(1);
    const other = server.query('other').then(() => server.query('and another'));
    expect((await Promise.race([runaway, other])).answer).toContain('and another');
    expect(refusal(await runaway)).toMatch(/a pattern backtracks.*began: "aaa/s);
  });

  test('questions at once are each checked against their own schema, whatever its $id and draft', async () => {
    google.script(({ text }) => `[${/number (\d+)/.exec(JSON.stringify(text))?.[1] ?? 0}]`);
    const ask = (n) => {
      const tuple =
        n % 2
          ? { prefixItems: [{ const: n }] }
          : { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ const: n }] };
      return server.query(`number ${n < 7 ? n : 99}`, { response_schema: { $id: 'urn:same:id', ...tuple } });
    };
    const results = await Promise.all(many(9, ask));
    expect(results.map(({ structuredContent }) => structuredContent?.result[0])).toEqual([
      ...many(7, (n) => n),
      undefined,
      undefined,
    ]);
    expect(refusal(results[8])).toContain('answer/0 must be equal to constant');
  });

  test('a recursive schema that ends is checked like any other', async () => {
    google.next('[[1]]', '[[[]]]');
    const result = await server.query('hi', { response_schema: { type: 'array', items: { $ref: '#' } } });
    expect(result.structuredContent).toEqual({ result: [[[]]] });
  });

  test('JSON too deep to send is an error', async () => {
    google.script(() => '['.repeat(12_000) + ']'.repeat(12_000));
    expect(refusal(await server.query('hi', { response_schema: { type: 'array' } }))).toContain('100 levels deep');
  });

  test.each([
    ['text', { text: many(21, () => 'x'.repeat(1e6)), after: 'stall' }],
    ['thinking', { thought: 'x'.repeat(21e6), after: 'stall' }],
    ['data in one event', { raw: { padding: 'x'.repeat(129 * MB) } }],
  ])('endless %s is stopped, and not asked for again', async (_, reply) => {
    google.next(reply);
    expect(refusal(await server.query('hi'))).toContain('went on without end');
    expect(google.requests).toHaveLength(1);
    if (reply.after) expect(await google.requests[0].closed).toBe('aborted');
  });
});

describe('sessions', () => {
  test('a transcript too large for a client is refused, and can be read in pages', async () => {
    google.script(() => 'ok');
    let session;
    for (let turn = 0; turn < 4; turn++) session = (await server.query('y'.repeat(2.6e6), { session })).meta.session;
    await expect(server.client.readResource({ uri: `sessions://${session}` })).rejects.toThrow('over 10 MB');
    expect((await server.call('gemini_info', { action: 'list_sessions', session })).text).toContain('4 turns');
  });

  test('the oldest media is left out once the history is too large to send', () => {
    const sessions = new Sessions(new Store(IN_MEMORY, console), new Owners(me.state), (text) => text);
    let id;
    for (const label of ['1.png', '2.png', '3.png']) {
      const attachments = [{ type: 'media', label, mimeType: 'image/png', data: Buffer.alloc(16 * MB) }];
      id = sessions.append(id, label, [], {
        prompt: 'look',
        answer: 'ok',
        backend: 'api',
        model: 'flash',
        attachments,
      });
    }
    const { turns, droppedAttachments } = sessions.history(id, 100_000);
    expect([droppedAttachments, ...turns.map(({ question }) => question[0].label)]).toEqual([
      1,
      undefined,
      '2.png',
      '3.png',
    ]);
    expect(sessions.turns(id).map(({ attachments }) => attachments)).toEqual([['1.png'], ['2.png'], ['3.png']]);
  });
});

describe.each([
  ['the settings', 'config.json', () => ['--explore', 'off']],
  ['a system prompt', 'prompt.md', (path) => ['--system-prompt', path]],
  ['a schema', 'schema.json', (path) => ['--response-schema', path]],
])('%s', (_, name, flags) => {
  async function ask(folder, create) {
    const state = join(me.home, `${folder}-${name}`);
    mkdirSync(state);
    create(join(state, name));
    return me.run(['ask', 'hi', ...flags(join(state, name))], { env: { GEMINI_MCP_HOME: state } });
  }

  test.skipIf(process.platform === 'win32')('in a pipe is refused, not waited for', async () => {
    const { exitCode, stderr } = await ask('pipe', (path) => execFileSync('mkfifo', [path]));
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`${name} is not a regular file`)]);
  });

  test('in a huge file is refused', async () => {
    const { exitCode, stderr } = await ask('huge', (path) => {
      writeFileSync(path, '');
      truncateSync(path, 11 * MB);
    });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`${name} is 11 MB; the limit is 10 MB`)]);
  });
});

test('the system prompt counts towards the context', async () => {
  writeFileSync(join(me.project, 'long.md'), 'x'.repeat(5 * MB));
  const { stderr } = await me.run(['ask', 'hi', '--system-prompt', 'long.md']);
  expect(stderr).toContain('The biggest parts: the system prompt');
  expect(google.requests).toEqual([]);
});

test('a schema file that holds no object is refused, not ignored', async () => {
  writeFileSync(join(me.project, 'null.json'), 'null');
  expect((await me.run(['ask', 'hi', '--response-schema', 'null.json'])).stderr).toContain('must be a JSON object');
});

test('a tier may be written with capitals', async () => {
  expect((await server.query('hi', { model: 'Flash-Lite' })).meta.model).toContain('flash-lite');
});
