import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { errors, KEYS } from '../../emulator/index.ts';
import type { Account } from '../../support/product.ts';
import { latch, useWorld } from '../../support/world.ts';
import { repository } from './repository.ts';

const { google, user } = await useWorld();

const lines = (count: number, name = 'value') =>
  Array.from({ length: count }, (_, index) => `const ${name}${index + 1} = ${index + 1};\n`).join('');
const finding = (file, line, more = {}) => ({
  file,
  line,
  severity: 'error',
  reason: 'It breaks.',
  fix: 'Mend it.',
  ...more,
});
const reply = (...findings) => JSON.stringify({ findings });
const places = (findings) => findings.map(({ file, line }) => `${file}:${line}`);

const BEFORE = lines(40);
const AFTER = BEFORE.replace('value20 = 20', 'value20 = 1 / 0');

/** A project whose one uncommitted change is on line 20 of a.ts. */
function project({ accounts = ['api'] as Account[], files = {}, env = {} } = {}) {
  const me = user(accounts, { files: { 'a.ts': BEFORE, ...files }, env });
  const repo = repository(me);
  repo.write({ 'a.ts': AFTER });
  const connect = () => me.connect({ env: { GEMINI_MCP_TOOLSETS: 'review' } });
  const review = async (args = {}) => {
    const result = await (await connect()).call('gemini_review', args);
    return { ...result, review: result.meta?.review };
  };
  return { me, ...repo, connect, review };
}

describe('gemini_review', () => {
  test('finds a file however its accents are stored', async () => {
    const { write, review } = project();
    write({ 'cafe\u0301.ts': 'divide(0);\n' });
    google.next(reply(finding('caf\u00e9.ts', 1, { quote: 'divide(0)' })));
    expect(places((await review()).review.findings)).toEqual(['cafe\u0301.ts:1']);
  });

  test.each(['api', 'cli'] as const)('reviews the working change on %s, exploring as needed', async (account) => {
    const { me, connect } = project({ accounts: [account], files: { 'b.ts': 'use(value20);\n' } });
    google.script(({ body }) => {
      if (google.requests.length > 1) return reply(finding('a.ts', 20, { quote: '1 / 0' }));
      // The CLI puts a prefix before the names of our tools.
      const { name } = body.tools[0].functionDeclarations.find((declared) => declared.name.endsWith('read'));
      return { calls: [{ name, args: { path: 'b.ts' } }] };
    });
    const server = await connect();
    const { answer, meta, structuredContent } = await server.call('gemini_review', { focus: 'arithmetic' });
    expect(answer).toBe('Reviewed 1 file: 1 error.\n\na.ts:20: error\n  It breaks.\n  Fix: Mend it.');
    expect(structuredContent).toBeUndefined();
    expect(meta.backend).toBe(account);
    expect(meta.review).toMatchObject({ complete: true, failed: [], unverified: [] });
    expect(meta.review.findings).toEqual([{ ...finding('a.ts', 20), path: join(me.project, 'a.ts') }]);
    expect(google.requests[0].text).toContain('20 +|const value20 = 1 / 0;');
    expect(google.requests[0].text).toContain('Concentrate on: arithmetic');
    expect(JSON.stringify(google.requests[1].body)).toContain('use(value20);');
    const later = await (await connect()).call('gemini_task', { action: 'get', id: meta.task });
    expect(later.meta.review).toEqual(meta.review);
  });

  test('fails over on a 429, and is an error when no route is left', async () => {
    const { review } = project({ accounts: ['free', 'api'] });
    google.script(({ via }) => (via === 'free' ? errors.perDay() : reply()));
    const { answer, footer } = await review();
    expect(answer).toBe('Reviewed 1 file: no findings.');
    expect(footer).toContain('failover from free');
    google.script(() => errors.perDay());
    expect(await review()).toMatchObject({ isError: true, review: undefined, text: expect.stringContaining('quota') });
  });

  test('corrects a line from its quote, and sets apart what it cannot find', async () => {
    const { review } = project({ files: { 'b.ts': 'one();\ntwo();\n', '.env': 'A=1\n' } });
    google.next(
      reply(
        finding('./a.ts', 23, { quote: '20 +|const value20 = 1 / 0;' }),
        finding('a.ts', 2, { quote: 'const value20 = 20;', reason: 'Removed.' }),
        finding('b.ts', 2, { quote: 'two()' }),
        finding('a.ts', 41),
        finding('a.ts', 0),
        finding('a.ts', 20, { quote: 'invented()' }),
        finding('ghost.ts', 1),
        finding('.env', 1),
      ),
    );
    const result = await review();
    expect(places(result.review.findings)).toEqual(['a.ts:20', 'a.ts:20', 'b.ts:2']);
    expect(places(result.review.unverified)).toEqual(['.env:1', 'a.ts:0', 'a.ts:20', 'a.ts:41', 'ghost.ts:1']);
    expect(result.answer).toContain('a.ts:41: error (there is no such line)');
  });

  test.each(['staged', 'HEAD^!'])('checks locations against %s, not the disk', async (diff) => {
    const { review, git, commit, write } = project({ files: { 'é b.ts': lines(3, 'kept') } });
    if (diff === 'staged') git('add', '-A');
    else commit();
    write({ 'a.ts': lines(100, 'later'), 'é b.ts': '' });
    google.next(
      reply(finding('a.ts', 35, { quote: 'value35' }), finding('é b.ts', 3), finding('a.ts', 41), finding('.', 1)),
    );
    const result = await review({ diff });
    expect(places(result.review.findings)).toEqual(['a.ts:35', 'é b.ts:3']);
    expect(places(result.review.unverified)).toEqual(['.:1', 'a.ts:41']);
  });

  test('places a finding in a deleted file', async () => {
    const { me, review } = project({ files: { 'old/gone.ts': lines(3) } });
    rmSync(join(me.project, 'old'), { recursive: true });
    google.next(reply(finding('old/gone.ts', 3, { quote: 'value3' }), finding('old/gone.ts', 4)));
    const result = await review();
    expect(result.review.findings).toMatchObject([{ file: 'old/gone.ts', line: 3, deleted: true }]);
    expect(places(result.review.unverified)).toEqual(['old/gone.ts:4']);
  });

  test('merges duplicates at their worst severity, and keeps another point about the same line', async () => {
    const reason = 'The division by zero gives Infinity.';
    google.next(
      reply(
        finding('a.ts', 20, { reason, severity: 'note' }),
        finding('b/a.ts', 20, { reason }),
        finding('a.ts', 20, { reason: 'Division by zero gives Infinity here.' }),
        finding('a.ts', 20, { reason: 'Never used.', severity: 'warning' }),
      ),
    );
    expect((await project().review()).review.findings).toMatchObject([
      { severity: 'error', reason: `${reason}\nDivision by zero gives Infinity here.`, fix: 'Mend it.' },
      { severity: 'warning', reason: 'Never used.' },
    ]);
  });

  test('reviews files without git, however they were saved', async () => {
    const text = '\ufeffone();\r\ntwo();\r\nthree();\r\n';
    const files = { 'a b.ts': text, 'wide.ts': Buffer.from(text, 'utf16le') };
    const server = await user(['api'], { files, env: { GEMINI_MCP_TOOLSETS: 'review' } }).connect();
    google.next(reply(finding('a b.ts', 1, { quote: 'two();' }), finding('wide.ts', 3, { quote: 'three();' })));
    const { meta } = await server.call('gemini_review', { files: ['a b.ts', 'wide.ts:2-3'] });
    expect(places(meta.review.findings)).toEqual(['a b.ts:2', 'wide.ts:3']);
    expect(google.requests[0].text).toContain('<file path="a b.ts">\n1|one();\n2|two();\n3|three();\n</file>');
    expect(google.requests[0].text).toContain('<file path="wide.ts">\n2|two();\n3|three();\n</file>');
  });

  test('names what it left out, and keeps keys out of its findings', async () => {
    const { review, write } = project();
    write({ '.env': 'TOKEN=hunter2\n', 'package-lock.json': '{}\n' });
    google.next(reply(finding('a.ts', 20, { reason: `It holds ${KEYS.api}` })));
    const result = await review();
    expect(result.answer).toContain('Left out: .env (may hold secrets), package-lock.json (a lock file).');
    expect(google.requests[0].text).not.toContain('hunter2');
    expect(JSON.stringify(result)).not.toContain(KEYS.api);
  });

  test('splits one huge file, sending every line', async () => {
    const { review, write } = project();
    write({ 'huge.ts': lines(10_000, 'huge') });
    google.script(({ text }) => reply(...(text.includes('huge9999 ') ? [finding('huge.ts', 9999)] : [])));
    const result = await review();
    expect(result.review.parts).toBeGreaterThan(2);
    expect(places(result.review.findings)).toEqual(['huge.ts:9999']);
    const sent = google.requests.flatMap(({ text }) => text.match(/^(\d+) \+\|const huge\1 /gm) ?? []);
    expect(new Set(sent).size).toBe(10_000);
  });

  const manyFiles = Object.fromEntries(Array.from({ length: 350 }, (_, n) => [`src/${1000 + n}.ts`, lines(2)]));

  test.each([
    ['2', 2],
    ['8', 4],
  ])('with %s workers, has %i parts in flight', async (workers, width) => {
    const { review, write } = project({ env: { GEMINI_MAX_WORKERS: workers } });
    write(manyFiles);
    const { gate, open } = latch();
    let flying = 0;
    let most = 0;
    google.script(async () => {
      most = Math.max(most, ++flying);
      if (flying === width) setTimeout(open, 200);
      await gate;
      flying--;
      return reply();
    });
    expect((await review()).review).toMatchObject({ complete: true, files: 351, parts: 6 });
    expect(most).toBe(width);
  });

  test('names a part that failed, and is not clean', async () => {
    const { me, review, write } = project();
    write(manyFiles);
    google.script(({ text }) => (text.includes('path="src/1100.ts"') ? errors.promptBlocked() : reply()));
    const result = await review();
    expect(result.answer).toMatch(/^INCOMPLETE: 1 of 6 parts could not be reviewed\.\n\nNot reviewed: part 2 \(src\//);
    expect(result.answer).not.toContain('no findings');
    expect(result.review.complete).toBe(false);
    expect(result.review.failed).toMatchObject([{ files: expect.arrayContaining(['src/1100.ts']) }]);

    const { stdout, exitCode } = await me.run(['review', '--format', 'sarif', '--fail-on', 'never']);
    expect(exitCode).toBe(1);
    expect(JSON.parse(stdout).runs[0].invocations).toMatchObject([
      { executionSuccessful: false, toolExecutionNotifications: [{ level: 'error' }] },
    ]);
  });

  test('keeps the finished parts when its time runs out', async () => {
    const { review, write } = project();
    write(manyFiles);
    google.script(({ text }) => (text.includes('path="src/1349.ts"') ? { text: '{', after: 'stall' } : reply()));
    const result = await review({ timeout_seconds: 10 });
    expect(result.answer).toMatch(/^INCOMPLETE/);
    expect(result.review.failed.at(-1).error).toContain('No answer within');
  });

  test('refuses a change that is too large before asking anything', async () => {
    const { review, write } = project();
    write({ 'generated.ts': lines(100_000) });
    const { isError, text } = await review();
    expect(isError).toBe(true);
    expect(text).toMatch(/the limit is 2 MB\. The biggest: generated\.ts/);
    expect(google.requests).toEqual([]);
  });
});

describe('gemini-mcp review, with the toolset off', () => {
  test.each([
    ['error', [], 2],
    ['warning', [], 0],
    ['warning', ['--fail-on', 'warning'], 2],
    ['error', ['--fail-on', 'never'], 0],
  ])('a finding of %s with %j exits with %i', async (severity, flags, code) => {
    google.next(reply(finding('a.ts', 20, { severity })));
    const { stdout, exitCode } = await project().me.run(['review', ...flags]);
    expect(stdout).toContain(`a.ts:20: ${severity}`);
    expect(exitCode).toBe(code);
  });

  test('prints JSON, for a review and for a failure', async () => {
    const { me } = project();
    google.next(reply(finding('a.ts', 3)));
    const done = await me.run(['review', 'a.ts', '--format', 'json']);
    expect(JSON.parse(done.stdout)).toMatchObject({ findings: [finding('a.ts', 3)], failed: [], backend: 'api' });
    google.script(() => errors.perDay());
    const failed = await me.run(['review', '--format', 'json']);
    expect(JSON.parse(failed.stdout)).toMatchObject({ status: 'failed', error: expect.stringContaining('quota') });
    expect(failed.exitCode).toBe(1);
  });

  test('prints SARIF whose URIs are encoded and start at the top of the repository', async () => {
    const { me, write } = project();
    write({ 'app/é #1.ts': 'run();\n' });
    google.next(reply(finding('é #1.ts', 1, { fix: 'Use {0} or calls[0](x).' }), finding('ghost.ts', 1)));
    const { stdout } = await me.run(['review', '--format', 'sarif'], { cwd: join(me.project, 'app') });
    const { version, runs } = JSON.parse(stdout);
    expect(version).toBe('2.1.0');
    expect(runs[0].results).toEqual([
      {
        ruleId: runs[0].tool.driver.rules[0].id,
        level: 'error',
        message: { text: 'It breaks.\nFix: Use {{0}} or calls\\[0\\](x).' },
        locations: [
          { physicalLocation: { artifactLocation: { uri: 'app/%C3%A9%20%231.ts' }, region: { startLine: 1 } } },
        ],
      },
    ]);
    expect(runs[0].invocations[0].toolExecutionNotifications[0].message.text).toContain('ghost.ts:1');
  });
});
