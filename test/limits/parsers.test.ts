import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readChunks } from '../../backends/api/event-stream.ts';
import { parseDuration } from '../../backends/google/duration.ts';
import { OPTION_NAMES, OPTIONS } from '../../src/config/options.ts';
import { loadSettings, showSetting } from '../../src/config/settings.ts';
import { Failure } from '../../src/core/failure.ts';
import { LARGEST_REQUEST_BYTES, readLines } from '../../src/mcp/stdio-limits.ts';
import { readJsonl } from '../../src/tools/toolsets/batch/jsonl.ts';
import { checkedDiff } from '../../src/tools/toolsets/dev/checked-diff.ts';
import { sectionsOf } from '../../src/workspace/patch.ts';
import { scratch } from '../support/scratch.ts';

const seeded = { seed: 8, numRuns: 400 };
const folder = scratch({});

/** Text made of a format's own pieces, which reaches further into its parser than random characters do. */
const soup = (...pieces) =>
  fc
    .array(fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 9 }, fc.string({ unit: 'binary' })), {
      size: 'medium',
    })
    .map((list) => list.join(''));

function cut(text, size) {
  const bytes = Buffer.from(text);
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size));
}

/** What was read, or the message of the `Failure`. Any other error fails the test. */
async function outcome(items, allowed = [Failure]) {
  const read = [];
  try {
    for await (const item of items) read.push(item);
    return read;
  } catch (error) {
    if (allowed.some((type) => error instanceof type)) return error.message;
    throw error;
  }
}

const awkward = fc.constantFrom({ toString: 1 }, [{ toString: 1 }], ['true'], null, -1, 1e308, '');
const anyValue = fc.oneof(fc.jsonValue({ maxDepth: 3 }), awkward);

test('any event stream gives chunks or an error that the driver words', async () => {
  const stream = soup('data:', ' ', '{}', '{"a":1}', '{"error":{"code":429}}', '[', '"', ':', '\n', '\n\n', '\r\n\r\n');
  const property = fc.asyncProperty(stream, fc.integer({ min: 1, max: 30 }), async (text, size) => {
    const chunks = readChunks(cut(text, size), () => new Failure('quota', 'Refused.'));
    const result = await outcome(chunks, [Failure, SyntaxError]);
    if (Array.isArray(result)) expect(result.length).toBeLessThan(text.split('data:').length);
  });
  await fc.assert(property, seeded);
});

test('any text is a finite duration or none', () => {
  const property = fc.property(soup('1', '999999', '.', 's', 'ms', 'm', 'h', 'd', '-', 'e'), (text) => {
    for (const end of [2, 3, 5, 8, text.length]) expect(`${parseDuration(text.slice(0, end)) ?? 0}`).toMatch(/^\d/);
  });
  fc.assert(property, seeded);
});

test("git's patch is split the same wherever it is cut, and loses no byte", async () => {
  const line = soup('diff --git a/x b/x', '* Unmerged path x', 'rename to y', '@@ ', 'é').map(
    (text) => `+${text.replaceAll('\n', '')}\n`,
  );
  const file = fc.record({ name: fc.stringMatching(/^[a-z][a-z é/]{0,12}$/), lines: fc.array(line, { maxLength: 3 }) });
  const property = fc.asyncProperty(fc.array(file), fc.integer({ min: 1, max: 60 }), async (files, size) => {
    const texts = files.map(({ name, lines }) => `diff --git a/${name} b/${name}\n@@ -0,0 +1 @@\n${lines.join('')}`);
    const sections = await outcome(sectionsOf(cut(texts.join(''), size)));
    expect(sections.map(({ names, bytes }) => [names, String(bytes)])).toEqual(
      files.map(({ name }, index) => [[name], texts[index]]),
    );
  });
  await fc.assert(property, { ...seeded, numRuns: 100 });
});

const original = (text) => (label) => ({ label, text: label === 'a' ? text : undefined });

test("any answer gives a model's diff or says why not", () => {
  const lines = [
    '@@ -1 +1 @@\n',
    '@@ -99999999999999999999 @@\n',
    ' one\n',
    '-one\n',
    '-two\n',
    '+new\n',
    '\n',
    '\\\n',
  ];
  const header = fc.constantFrom('--- a/a\n+++ b/a\n', '--- /dev/null\n+++ b\n', '--- a\n+++ /dev/null\n');
  const section = fc.tuple(header, fc.array(fc.constantFrom(...lines), { maxLength: 5 }));
  const shaped = fc.array(section, { maxLength: 2 }).map((all) => all.map(([a, b]) => `${a}@@ -1 @@\n${b.join('')}`));
  const answer = fc.oneof(
    shaped.map((all) => all.join('')),
    soup('```diff\n', '```\n', '--- a\n+++ a\n', ...lines),
  );
  const property = fc.property(answer, (text) => {
    try {
      expect(checkedDiff(text, original('one\ntwo\n')).diff).toMatch(/^--- /);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  });
  fc.assert(property, { ...seeded, numRuns: 2000 });
});

test.each(['```diff\n', '\n'])('a model that repeats %j without end gets an error', (piece) => {
  const answer = `--- a\n+++ a\n@@ -1 @@\n one\n${piece.repeat(200_000)}+new\n`;
  expect(() => checkedDiff(answer, original('one\ntwo\n'))).toThrow(Failure);
});

test('any JSONL file gives an item for each line, or an error', async () => {
  const some = (fields) => fc.record(fields, { requiredKeys: [] });
  const media = fc.record({ inlineData: some({ mimeType: anyValue, data: anyValue }) });
  const contents = fc.array(fc.record({ parts: fc.array(media, { minLength: 1, maxLength: 2 }) }), { maxLength: 2 });
  const request = some({ contents, model: anyValue, generationConfig: some({ maxOutputTokens: anyValue }) });
  const value = fc.oneof(anyValue, request, some({ key: anyValue, prompt: anyValue }), some({ id: anyValue, request }));
  const deep = `{"contents":{"parts":{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}}}`;
  const line = fc.oneof(
    value.map((each) => JSON.stringify(each)),
    fc.string(),
    fc.constant(deep),
  );
  const path = join(folder, 'items.jsonl');
  const property = fc.asyncProperty(fc.array(line, { maxLength: 3 }), async (lines) => {
    writeFileSync(path, lines.join('\n'));
    const result = await outcome(readJsonl({ path, label: 'items.jsonl' }, new AbortController().signal));
    if (typeof result === 'string') return void expect(result).toMatch(/^items.jsonl has (?:no items|\d bad line)/);
    expect(result.map(({ tokens }) => tokens >= 0)).toEqual(lines.filter((each) => each.trim()).map(() => true));
  });
  await fc.assert(property, { ...seeded, numRuns: 200 });
});

test('any value of any setting, in the file or in a variable, is taken or named as a problem', () => {
  const property = fc.property(fc.constantFrom(...OPTION_NAMES), anyValue, fc.boolean(), (name, value, inFile) => {
    writeFileSync(join(folder, 'config.json'), JSON.stringify(inFile ? { [name]: value } : {}));
    const variable = inFile ? {} : { [OPTIONS[name].variables[0]]: JSON.stringify(value) };
    const settings = loadSettings({}, { GEMINI_MCP_HOME: folder, ...variable });
    for (const { message } of settings.problems) expect(message).toContain(`The setting ${name} `);
    expect(showSetting(settings, name)).toBeTypeOf('string');
  });
  fc.assert(property, { ...seeded, numRuns: 300 });
});

test('lines pass to the MCP server unchanged, wherever they are cut', () => {
  const property = fc.property(soup('\n', '\r\n', '{}'), fc.integer({ min: 1, max: 30 }), (text, size) => {
    const lines = [];
    cut(`${text}\n`, size).forEach(readLines((line) => lines.push(line), expect.unreachable));
    expect(lines).toEqual(`${text}\n`.match(/[^\n]*\n/g));
  });
  fc.assert(property, { ...seeded, numRuns: 100 });
});

test.each([
  ['{"jsonrpc": "2.0", "id": "a-1", "params": {"id": 7, "x": "', '", "id": 8}}', 'a-1'],
  ['{"method":"tools/call","params":{"id":7,"x":"', '"},"jsonrpc":"2.0","id":0}\r', 0],
  ['{"params":{"id":7,"x":"', '","id":8}}', undefined],
])('a line that is too long is answered under its own id: %s', (start, end, id) => {
  const [lines, replies] = [[], []];
  const read = readLines(
    (line) => lines.push(line),
    (reply) => replies.push(reply),
  );
  for (const piece of [start, Buffer.alloc(LARGEST_REQUEST_BYTES, 'x'), ...end, '\n{}\n']) read(Buffer.from(piece));
  expect(lines).toEqual(['{}\n']);
  expect(replies).toMatchObject([{ id, error: { code: -32600 } }]);
});
