import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createUser } from '../../support/product.ts';
import { useWorld } from '../../support/world.ts';
import { repository } from './repository.ts';

const { google } = await useWorld();

const BEFORE = 'let a = 1;\n\nvar b = 2;\nuse(a, b);\n';
const FORMS = {
  'plain.js': (text) => text,
  'crlf.js': (text) => text.replaceAll('\n', '\r\n'),
  'marked.js': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  'open.js': (text) => text.trimEnd(),
  'mixed.js': (text) => text.replace('b);\n', 'b);\r\n'),
  'src/é b.js': (text) => text,
};
const files = Object.fromEntries(Object.entries(FORMS).map(([name, form]) => [name, form(BEFORE)]));
const me = createUser(google, ['api'], {
  files: {
    ...files,
    'kept.js': BEFORE,
    'twice.js': BEFORE.repeat(2),
    'cafe\u0301.js': BEFORE,
    'old.js': 'gone();\n',
    'wide.js': Buffer.from('\ufeffa;\n', 'utf16le'),
  },
  env: { GEMINI_MCP_TOOLSETS: 'dev' },
});
const { apply } = repository(me);
const server = await me.connect();
afterAll(() => me.close());

const block = (body) => `\`\`\`diff\n${body}\`\`\``;
/** With the slips that models make: wrong numbers, and a blank line of context without its space. */
const change = (name, old = 'var b = 2;') =>
  `--- a/${name}\n+++ b/${name}\n@@ -3,9 +3,2 @@\n let a = 1;\n\n-${old}\n+const b = 2;\n use(a, b);\n`;
const refactor = (args) => server.call('dev_refactor_code', { format: 'diff', ...args });
const diffIn = (answer) => /^```diff\n(.*\n)```/s.exec(answer)[1];
const read = (name) => readFileSync(join(me.project, name), 'utf8');

test.each(Object.keys(FORMS))('git applies the diff for %s, which keeps its form', async (name) => {
  google.next(`${block(change(name))}\n\nNo more var.`);
  const { answer, footer } = await refactor({ files: [name] });
  expect(answer).toMatch(/\n\nNo more var\.$/);
  expect(footer).toContain('the diff was checked to apply; nothing was written');
  expect(read(name)).toBe(files[name]);
  apply(diffIn(answer));
  expect(read(name)).toBe(FORMS[name](BEFORE.replace('var', 'const')));
});

test('of two like places, the one in the attached lines is changed', async () => {
  google.next(block(change('twice.js')));
  apply(diffIn((await refactor({ files: ['twice.js:5-8'] })).answer));
  expect(read('twice.js')).toBe(BEFORE + BEFORE.replace('var', 'const'));
});

test('a name is found however its accents are stored', async () => {
  google.next(block(change('caf\u00e9.js')));
  apply(diffIn((await refactor({ files: ['cafe\u0301.js'] })).answer));
  expect(read('cafe\u0301.js')).toBe(BEFORE.replace('var', 'const'));
});

test('a diff may add and delete files', async () => {
  google.next(
    block(
      '--- /dev/null\n+++ b/new.js\n@@ -0,0 +1 @@\n+here();\n--- a/old.js\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone();\n',
    ),
  );
  apply(diffIn((await refactor({ files: ['old.js'] })).answer));
  expect(read('new.js')).toBe('here();\n');
  expect(() => read('old.js')).toThrow('ENOENT');
});

test('a diff that does not apply is repaired once', async () => {
  google.next(block(change('snippet', 'var b = 3;')), block(change('snippet')));
  const { answer, footer } = await refactor({ code: BEFORE });
  expect(google.requests[1].text).toContain('The hunk at line 3 does not match snippet.');
  expect(answer).toContain('@@ -1,4 +1,4 @@\n let a = 1;\n \n-var b = 2;\n+const b = 2;\n');
  expect(footer).toContain('after one repair');
});

test.each([
  ['has the wrong context', block(change('kept.js', 'var b = 3;'))],
  ['is prose', 'Use const.'],
  ['names a missing file', block(change('ghost.js'))],
  ['leaves the workspace', block('--- /dev/null\n+++ b/../out.js\n@@ -0,0 +1 @@\n+x\n')],
  ['has an unclosed block', `${block(change('kept.js'))}\n\`\`\`diff\n--- a/plain.js\n`],
  ['skips lines', block(`${change('kept.js')}... and so on\n`)],
])('an answer that still %s after the repair is an error', async (_, text) => {
  google.script(() => text);
  const result = await refactor({ files: ['kept.js'] });
  expect(result).toMatchObject({ isError: true, text: expect.stringContaining('did not apply, even after a repair') });
  expect(google.requests).toHaveLength(2);
});

test('a diff that was cut off is an error, even if it would apply', async () => {
  google.next({ text: change('kept.js'), finishReason: 'MAX_TOKENS' });
  expect(await refactor({ files: ['kept.js'] })).toMatchObject({
    isError: true,
    text: expect.stringContaining('cut off'),
  });
});

test('a UTF-16 file is refused before anything is asked', async () => {
  expect((await refactor({ files: ['wide.js'] })).text).toContain('wide.js is UTF-16');
  expect(google.requests).toEqual([]);
});
