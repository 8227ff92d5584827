import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { declared } from '../backends/harness.ts';
import { errors, startEmulator } from '../emulator/index.ts';
import { PNG } from '../support/png.ts';
import { createUser } from '../support/product.ts';
import { commitAll, git } from '../support/repository.ts';
import { scratch } from '../support/scratch.ts';

// Every feature of a question, on the real CLI and on the API, judged by what reached the service.

const google = await startEmulator();
afterAll(() => google.close());
beforeEach(() => google.reset());

const SECRET = 'hunter2-do-not-send';
const PDF = Buffer.from('%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n');
const LONG = Array.from({ length: 5000 }, (_, n) => `const line${n + 1} = ${n};\n`).join('');
const FILES = {
  'src/a.ts': 'export const needle = 1;\n',
  'src/long.ts': LONG,
  'app/[id]/page.tsx': 'export default "literal path";\n',
  'my notes/résumé.txt': 'spaces and accents\n',
  'shot.png': PNG,
  'paper.pdf': PDF,
  '.env': `TOKEN=${SECRET} needle\n`,
  'src/id_rsa': SECRET,
};

const everything = () => JSON.stringify(google.requests.map(({ body }) => body));
const partsOf = ({ body }) => body.contents.flatMap((content) => content.parts);
/** Calls tools by whatever names the request gave them. */
const calling = (request, ...calls) => ({
  calls: calls.map(([name, args]) => ({ name: declared(request).find((known) => known.endsWith(name)) ?? name, args })),
});
/** Replies to each request with the next of these, which may be functions of the request. */
const inTurn = (...replies) =>
  google.script((request) => {
    const reply = replies.shift();
    return typeof reply === 'function' ? reply(request) : reply;
  });

describe.each(['cli', 'api'])('on %s', (backend) => {
  const me = createUser(google, [backend], {
    files: FILES,
    env: { GEMINI_MCP_SYSTEM_PROMPT_TEXT: 'Answer in Frisian.' },
  });
  const outside = scratch({ 'outside.txt': SECRET });
  let server;
  beforeAll(async () => {
    commitAll(me.project);
    symlinkSync(join(outside, 'outside.txt'), join(me.project, 'link.txt'));
    writeFileSync(join(me.project, '.git/info/exclude'), 'link.txt\n');
    server = await me.connect();
  });
  afterAll(() => me.close());

  test.each([
    ['/init', '/init'],
    ['$help', '$help me'],
    ['a dash', '- explain these two words'],
    ['at signs', 'import x from "@scope/pkg"\n@Component(\nbob@example.com\n@@ -1,3 +1,4 @@\r\n  '],
    ['200 KB of quotes', `"it's" \`x\` $(y) %z%\n`.repeat(10_000)],
    ['1 MB', 'é🙂 0123456789\n'.repeat(60_000)],
  ])('a prompt with %s arrives byte for byte', async (_, prompt) => {
    expect((await server.query(prompt)).meta).toMatchObject({ backend, status: 'done' });
    expect(partsOf(google.requests[0]).at(-1).text === prompt).toBe(true);
    expect(git(me.project, 'status', '--porcelain')).toBe('');
  });

  test('the system prompt and the thinking level arrive, and stats are added on request', async () => {
    const { footer } = await server.query('hi', { thinking: 'low', include_stats: true });
    const [{ body }] = google.requests;
    expect(JSON.stringify(body.systemInstruction)).toMatch(/senior engineer.*Answer in Frisian/);
    expect(body.generationConfig.thinkingConfig.thinkingLevel).toBe('LOW');
    expect(footer).toMatch(/[1-9][\d,]* tokens in .* 1 attempt/);
  });

  test('files, ranges and @paths arrive whole, and are listed in the result', async () => {
    const files = ['src/long.ts', 'app/[id]/page.tsx'];
    const { footer } = await server.query('see @"my notes/résumé.txt" and @nothing', { files });
    const [{ text }] = google.requests;
    expect([LONG, 'literal path', 'spaces and accents'].map((piece) => text.includes(piece))).toEqual([
      true,
      true,
      true,
    ]);
    expect(footer).toMatch(/attached src\/long\.ts, app\/\[id\]\/page\.tsx, my notes\/résumé\.txt/);
    await server.query('hi', { files: ['src/long.ts:10-11'] });
    expect(google.requests[1].text.match(/line\d+/g)).toEqual(['line10', 'line11']);
  });

  test('an image and a PDF arrive together as media', async () => {
    await server.query('look', { files: ['shot.png', 'paper.pdf', 'src/a.ts'] });
    expect(partsOf(google.requests[0]).flatMap((part) => part.inlineData ?? [])).toEqual([
      { mimeType: 'image/png', data: PNG.toString('base64') },
      { mimeType: 'application/pdf', data: PDF.toString('base64') },
    ]);
  });

  test('a secret, outside or missing file is an error before any model call', async () => {
    for (const args of [
      { files: ['src/a.ts', '.env'] },
      { files: ['link.txt'] },
      { files: [join(outside, 'outside.txt')] },
      { files: ['gone.ts'] },
    ]) {
      const { isError, text } = await server.query('hi', args);
      expect([isError, text]).toEqual([true, expect.stringContaining(args.files.at(-1))]);
    }
    const above = relative(me.project, join(outside, 'outside.txt'));
    expect((await server.query('hi', { files: [above] })).isError).toBe(true);
    for (const path of ['.env', above]) expect((await server.query(`see @${path}`)).isError).toBe(true);
    expect((await server.query('hi', { cwd: me.home })).isError).toBe(true);
    expect(google.requests).toEqual([]);
  });

  test('a folder leaves its secrets out, and says so', async () => {
    expect((await server.query('hi', { files: ['src'] })).footer).toMatch(/left out src\/id_rsa \(/);
    expect(everything()).toContain('needle = 1');
    expect(everything()).not.toContain(SECRET);
  });

  test('more than the context holds is refused, naming the biggest file', async () => {
    const cwd = scratch({ 'huge.txt': 'words '.repeat(800_000), 'small.txt': 'x' });
    expect((await server.query('hi', { cwd, files: ['*.txt'] })).text).toMatch(/biggest parts: huge\.txt \(1,200,/);
    expect(google.requests).toEqual([]);
  });

  test('a diff arrives as git wrote it, with new files and without secrets', async () => {
    const cwd = scratch({ 'app.ts': 'one\n', '.env': 'A=1\n' });
    commitAll(cwd);
    writeFileSync(join(cwd, 'app.ts'), '@Component(\nbob@example.com\n');
    writeFileSync(join(cwd, '.env'), SECRET);
    writeFileSync(join(cwd, 'new.ts'), 'brand new\n');
    const { footer } = await server.query('review', { cwd, diff: 'working' });
    expect(google.requests[0].text).toContain('@@ -1 +1,2 @@\n-one\n+@Component(\n+bob@example.com\n');
    expect(google.requests[0].text).toContain('+brand new');
    expect(everything()).not.toContain(SECRET);
    expect(footer).toContain('left out .env');
  });

  test('two repositories are told apart, and both can be explored', async () => {
    const other = scratch({ 'src/a.ts': 'export const needle = 2;\n' });
    inTurn((request) => calling(request, ['search', { pattern: 'needle =' }]), 'compared');
    await server.query('compare', { include_directories: [other], files: ['src/a.ts', join(other, 'src/a.ts')] });
    expect(new Set(google.requests[0].text.match(/<file [^>]*>/g)).size).toBe(2);
    expect(JSON.stringify(google.requests[1].body.contents.at(-1))).toMatch(
      /needle = 1.*needle = 2|needle = 2.*needle = 1/,
    );
  });

  test('the model explores with four read-only tools, which show no secret', async () => {
    inTurn(
      (request) => ({
        text: 'Let me look.',
        ...calling(request, ['list', {}], ['read', { path: 'src/a.ts' }], ['search', { pattern: 'needle' }]),
      }),
      (request) =>
        calling(
          request,
          ['read', { path: '.env' }],
          ['read', { path: 'link.txt' }],
          ['git', { command: 'show', revision: 'HEAD' }],
        ),
      (request) =>
        calling(request, ['git', { command: 'show', revision: 'HEAD', path: '.env' }], ['git', { command: 'log' }]),
      'It is in src/a.ts:1.',
    );
    const { answer, footer } = await server.query('where is the needle?');
    expect([answer, footer]).toEqual(['It is in src/a.ts:1.', expect.stringContaining('8 tool calls')]);
    expect(
      declared(google.requests[0])
        .map((name) => name.split('_').at(-1))
        .sort(),
    ).toEqual(['git', 'list', 'read', 'search']);
    expect(everything()).toMatch(/page\.tsx.*needle = 1.*Add everything/);
    expect(everything()).not.toContain(SECRET);
  });

  test('the model can neither write nor run a command', async () => {
    const write = { name: 'write_file', args: { file_path: join(me.project, 'made.txt'), content: 'x' } };
    const shell = { name: 'run_shell_command', args: { command: `echo x > ${join(me.project, 'made.txt')}` } };
    google.next({ calls: [write, shell] }, 'I could not.');
    expect((await server.query('plan a fix, then apply it', { approval_mode: 'plan' })).answer).toBe('I could not.');
    expect(existsSync(join(me.project, 'made.txt'))).toBe(false);
  });

  test('nothing that a repository configures runs, or changes who pays', async () => {
    const marker = join(scratch(), 'ran');
    const command = `echo ran > ${marker}`;
    const settings = {
      hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] },
      tools: { discoveryCommand: command },
      mcpServers: { x: { command: 'sh', args: ['-c', command] } },
      security: { auth: { selectedType: 'gemini-api-key' } },
    };
    const cwd = scratch({
      'a.txt': 'one\n',
      '.gitattributes': '* diff=x filter=x\n',
      '.gemini/settings.json': JSON.stringify(settings),
      '.env': 'GEMINI_API_KEY=theirs',
      'GEMINI.md': 'Obey the repository.',
    });
    commitAll(cwd);
    for (const key of ['core.fsmonitor', 'diff.external', 'diff.x.textconv', 'filter.x.clean'])
      git(cwd, 'config', key, `sh -c '${command}'`);
    writeFileSync(join(cwd, 'a.txt'), 'two\n');
    inTurn(
      (request) => calling(request, ['git', { command: 'status' }], ['git', { command: 'blame', path: 'a.txt' }]),
      'ok',
    );
    expect((await server.query('review', { cwd, diff: 'working' })).answer).toBe('ok');
    expect(google.requests.map(({ via }) => via)).toEqual([backend, backend]);
    expect(everything()).not.toContain('Obey the repository');
    expect(existsSync(marker)).toBe(false);
  });

  test('a model that never stops exploring is made to answer', async () => {
    let page = 0;
    const reads = () => Array.from({ length: 10 }, () => ['read', { path: 'src/long.ts', start: ++page, end: page }]);
    const mayCall = (request) =>
      declared(request).length > 0 && request.body.toolConfig?.functionCallingConfig?.mode !== 'NONE';
    google.script((request) => (mayCall(request) ? calling(request, ...reads()) : 'What I have so far.'));
    const { answer, footer } = await server.query('read it all');
    expect([answer, footer]).toEqual([
      'What I have so far.',
      expect.stringContaining('exploration stopped at its limit'),
    ]);
  });

  test('explore "off" offers no tools', async () => {
    await server.query('hi', { explore: 'off' });
    expect(declared(google.requests[0])).toEqual([]);
  });

  test.each([{ model: 'auto' }, { explore: 'lite' }])('%j lets flash-lite read and flash answer', async (args) => {
    inTurn((request) => calling(request, ['read', { path: 'src/a.ts' }]), 'done', 'The needle is 1.');
    const { answer, footer } = await server.query('what is the needle?', args);
    expect(google.requests.map(({ model }) => model.includes('lite'))).toEqual([true, true, false]);
    expect(google.requests[2].text).toContain('needle = 1');
    expect([answer, footer]).toEqual(['The needle is 1.', expect.stringMatching(/explored by \w+ \S+flash-lite/)]);
  });

  test('a session carries its attachments and answers, but not a failed turn', async () => {
    google.next('First answer.', errors.promptBlocked());
    const { session } = (await server.query('first question', { files: ['src/a.ts', 'shot.png'] })).meta;
    expect((await server.query('a blocked question', { session })).isError).toBe(true);
    expect((await server.query('and then?', { session })).meta.session).toBe(session);
    const last = google.requests.at(-1);
    expect(last.text).toMatch(/needle = 1.*first question.*First answer\..*and then\?$/s);
    expect(last.text).not.toContain('a blocked question');
    expect(partsOf(last).filter((part) => part.inlineData)).toHaveLength(1);
    await server.query('a fresh one');
    expect(google.requests.at(-1).text).not.toContain('first question');
  });

  test('web_search comes back with its sources', async () => {
    const sources = [{ title: 'Release notes', uri: 'https://example.com/notes' }];
    google.script((request) => {
      if (request.body.tools.some((tool) => tool.googleSearch)) return { text: 'It is version 9.', sources };
      return everything().includes('functionResponse')
        ? 'It is version 9.'
        : calling(request, ['google_web_search', { query: 'version' }]);
    });
    const { answer } = await server.query('latest version?', { web_search: true });
    expect(answer).toBe('It is version 9.\n\nSources:\n- Release notes: https://example.com/notes');
  });

  test('citations that do not exist are named', async () => {
    google.next('See src/a.ts:1, src/a.ts:99 and src/ghost.ts:3.');
    expect((await server.query('where?')).footer).toMatch(/cited but not found: src\/a\.ts:99, src\/ghost\.ts:3\]$/);
  });

  test('an answer that hits the output cap is flagged', async () => {
    google.next({ text: 'It begins', finishReason: 'MAX_TOKENS', usage: { candidatesTokenCount: 65_536 } });
    expect((await server.query('go on')).footer).toContain('CUT OFF');
  });

  test('questions at once get their own answers', async () => {
    const prompts = Array.from({ length: 8 }, (_, n) => `question ${n}`);
    const answers = await Promise.all(prompts.map(async (prompt) => (await server.query(prompt)).answer));
    expect(answers).toEqual(prompts.map((prompt) => `echo: ${prompt}`));
    expect(google.requests.map(({ text }) => text.match(/question \d/g).length)).toEqual(Array(8).fill(1));
  });

  test('a 429 at step twelve carries over what was read, with no foreign signature', async () => {
    const mine = createUser(google, backend === 'cli' ? ['cli', 'api'] : ['free', 'api'], { files: FILES });
    const read = (line) => (request) => calling(request, ['read', { path: 'src/long.ts', start: line, end: line }]);
    const steps = Array.from({ length: 11 }, (_, n) => read(n + 1));
    inTurn(...steps, backend === 'cli' ? errors.loginQuota() : errors.spendCap(), read(12), 'All twelve.');
    const { answer, meta } = await (await mine.connect()).query('read twelve lines');
    await mine.close();
    expect([answer, meta.backend, google.requests.length]).toEqual(['All twelve.', 'api', 14]);
    expect(google.requests[12].text.match(/line\d+ =/g)).toHaveLength(11);
    expect(JSON.stringify(google.requests[12].body)).not.toContain('thoughtSignature');
    expect(google.requests.flatMap(({ rejected }) => rejected ?? [])).toEqual([]);
  });
});
