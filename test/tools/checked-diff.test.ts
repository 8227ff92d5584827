import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch, createTwoFilesPatch, FILE_HEADERS_ONLY, structuredPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkedDiff } from '../../src/tools/toolsets/dev/checked-diff.ts';
import { git } from '../support/repository.ts';
import { scratch } from '../support/scratch.ts';

const seeded = { seed: 8, numRuns: 400 };
const HEADER = '--- a/a\n+++ b/a\n';
const textOf = (lines) => [...lines].map((line) => `${line}\n`).join('');
const LETTERS = textOf('abcdefghij');

const check = (text, answer) => checkedDiff(answer, (label) => ({ label, text })).diff;
const trueDiff = (before, after) =>
  createTwoFilesPatch('a/a', 'b/a', before, after, undefined, undefined, {
    headerOptions: FILE_HEADERS_ONLY,
    context: 3,
  });
const written = ({ oldStart, lines }) => `@@ -${oldStart} @@\n${textOf(lines)}`;

test.each([
  ['are out of order', '@@ -8 @@\n h\n-i\n+I\n j\n@@ -1 @@\n a\n-b\n+B\n c\n', 'aBcdefghIj'],
  ['have each other in their context', '@@ -1 @@\n a\n-b\n+B\n c\n d\n@@ -2 @@\n b\n c\n-d\n+D\n e\n', 'aBcDefghij'],
  ['all claim the first line', '@@ -1 @@\n c\n-d\n+D\n@@ -1 @@\n h\n+H\n', 'abcDefghHij'],
  ['remove lines only to add them again', '@@ -2 @@\n-b\n-c\n-d\n-e\n+b\n+C\n+d\n+e\n', 'abCdefghij'],
  ['are out of order and misnumbered', '@@ -8 @@\n-i\n@@ -4 @@\n-b\n', 'acdefghj'],
])('hunks that %s give the change that was meant', (_, hunks, after) => {
  expect(check(LETTERS, HEADER + hunks)).toBe(trueDiff(LETTERS, textOf(after)));
});

test.each([
  ['change one line', '@@ -2 @@\n-b\n-c\n+B\n@@ -3 @@\n-c\n+C\n', 'Two hunks change line 3 of a.'],
  ['are the same', '@@ -2 @@\n b\n+B\n@@ -2 @@\n b\n+B\n', 'Two hunks change line 3 of a.'],
  ['build on one another', `@@ -1 @@\n-a\n+x\n${HEADER}@@ -1 @@\n-x\n+y\n`, 'The hunk at line 1 does not match a.'],
])('hunks that %s are refused', (_, hunks, problem) => {
  expect(() => check(LETTERS, HEADER + hunks)).toThrow(problem);
});

describe('in code that repeats', () => {
  const text = textOf('axbxcxd');
  const x = (line) => `@@ -${line} @@\n-x\n+X\n`;
  const after = (hunks, shown?) =>
    applyPatch(text, checkedDiff(HEADER + hunks, (label) => ({ label, text, shown })).diff).replaceAll('\n', '');

  test.each([
    ['where it says, whatever the one before was off by', `@@ -3 @@\n-a\n+A\n${x(4)}`, 'AxbXcxd'],
    ['by the original lines after a second header', `@@ -1 @@\n a\n+1\n+2\n${HEADER}${x(4)}`, 'a12xbXcxd'],
    ['to each place in turn, when there is one for each', x(1) + x(1) + x(1), 'aXbXcXd'],
    ['to the only place between its neighbours', `@@ -3 @@\n-b\n${x(7)}@@ -5 @@\n-c\n`, 'axXxd'],
    ['into the excerpt that was attached', x(1), 'axbxcXd', [{ start: 6, end: 7 }]],
  ])('a hunk goes %s', (_, hunks, expected, shown) => {
    expect(after(hunks, shown)).toBe(expected);
  });

  test.each([
    ['a wrong number', x(3), 'line 3 fits at 2, 4, 6.'],
    ['fewer hunks than places', x(1) + x(5), 'line 1 fits at 2, 4, 6, the one at line 5 fits at 2, 4, 6.'],
    ['hunks in no order', `@@ -5 @@\n-c\n${x(7)}@@ -1 @@\n-a\n`, 'line 7 fits at 2, 4, 6.'],
    ['a number that may count from an excerpt', x(2), 'line 2 fits at 2, 6.', [{ start: 5, end: 7 }]],
  ])('nothing is guessed from %s', (_, hunks, problem, shown) => {
    expect(() => after(hunks, shown)).toThrow(problem);
  });
});

describe('nothing that the model meant is left out', () => {
  const edit = `${HEADER}@@ -1 @@\n-a\n+A\n`;
  const block = (body) => `\`\`\`diff\n${body}\`\`\`\n`;
  const read = (label) => ({ label, text: { a: LETTERS, 'a/a': 'a\n', old: 'x\n' }[label] });

  test.each([
    [
      "git's form of an empty file",
      `diff --git a/n b/n\nnew file mode 100644\ndiff --git a/a b/a\n${edit}`,
      'No hunk follows',
    ],
    ['a deletion by header alone', `${edit}diff --git a/old b/old\ndeleted file mode 100644\n`, 'No hunk follows'],
    ['a deletion by names alone', `${edit}--- a/old\n+++ /dev/null\n`, 'without removing every line'],
    ['a new file with no hunk', `${edit}--- /dev/null\n+++ b/n\n`, 'an empty file'],
    ['a new file with an empty hunk', `${edit}--- /dev/null\n+++ b/n\n@@ -0,0 +0,0 @@\n`, 'an empty file'],
    ['a mode', 'new file mode 100755\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n', '100755'],
    ['an indented block', block(edit) + block(edit).replace(/^(?=.)/gm, '   '), 'outside a closed block'],
    ['a block that a fence closes early', block(`${edit}\`\`\`\n-b\n`), 'outside a closed block'],
    ['a second try', `${block(edit)}Sorry:\n${block(edit.replace('+A', '+B'))}`, 'Two hunks change line 1'],
  ])('%s is refused', (_, answer, problem) => {
    expect(() => checkedDiff(answer, read)).toThrow(problem);
  });

  test('code among the remarks is no fault', () => {
    const remarks = 'Then run:\n```sh\nmake\n```\n\n- Use ```x``` now.';
    expect(checkedDiff(block(edit) + remarks, read).remarks).toBe(remarks);
  });

  test('a name without a prefix keeps its folder', () => {
    expect(checkedDiff('--- a/a\n+++ a/a\n@@ -1 @@\n-a\n+A\n', read).diff).toMatch(/^--- a\/a\/a\n/);
  });

  test.each([
    ['a final newline', 'a\nb', '@@ -2 @@\n-b\n\\ No newline at end of file\n+b\n', 'a\nb\n'],
    ['the ending of the line that is replaced', 'a\nb\r\nc\r\n', '@@ -2 @@\n-b\n+B\n', 'a\nB\r\nc\r\n'],
  ])('%s is kept', (_, before, hunk, after) => {
    expect(check(before, HEADER + hunk)).toBe(trueDiff(before, after));
  });

  test('a blank line of a new file may lack its sign', () => {
    expect(checkedDiff('--- /dev/null\n+++ b/n\n@@ -0,0 @@\n+x\n\n+y\n', read).diff).toContain('@@\n+x\n+\n+y\n');
  });
});

test('a true diff comes back with the same changes', () => {
  const text = fc.uniqueArray(fc.nat(30), { minLength: 1 }).map(textOf);
  const property = fc.property(text, text, (before, after) => {
    fc.pre(before !== after);
    const diff = trueDiff(before, after);
    expect(check(before, `\`\`\`diff\n${diff}\`\`\``)).toBe(diff);
  });
  fc.assert(property, seeded);
});

/** A file of lines that repeat, what it should become, and the hunks between them in any order. */
const refactoring = fc
  .array(fc.tuple(fc.constantFrom('a', 'b', '}', ''), fc.nat(11)), { minLength: 1, maxLength: 40, size: 'max' })
  .map((rows) => [
    textOf(rows.map(([line]) => line)),
    textOf(rows.flatMap(([line, fate]) => [[], ['new'], ['b', line], [line, 'a']][fate] ?? [line])),
  ])
  .filter((both) => both[0] !== both[1] && both.every((text) => /.\n$/.test(text)))
  .chain(([before, after]) => {
    const { hunks } = structuredPatch('a', 'a', before, after, '', '', { context: 1 });
    const shuffled = fc.shuffledSubarray(hunks, { minLength: hunks.length });
    return shuffled.map((all) => ({ before, after, answer: HEADER + all.map(written).join('') }));
  });

const form = fc
  .record({ mark: fc.constantFrom('', '\ufeff'), ending: fc.constantFrom('\n', '\r\n'), isOpen: fc.boolean() })
  .map(
    ({ mark, ending, isOpen }) =>
      (text) =>
        mark + (isOpen ? text.slice(0, -1) : text).replaceAll('\n', ending),
  );

test('git turns a file of any form into what the hunks meant, whatever their order', () => {
  const cases = fc.sample(fc.tuple(refactoring, form), seeded).filter(([{ before }]) => /\n./s.test(before));
  const files = Object.fromEntries(cases.map(([{ before }, saved], n) => [`f${n}`, saved(before)]));
  const diffs = cases.map(
    ([{ answer }], n) => checkedDiff(answer, () => ({ label: `f${n}`, text: files[`f${n}`] })).diff,
  );
  const folder = scratch({ ...files, diff: diffs.join('') });
  git(folder, 'apply', '--whitespace=nowarn', 'diff');
  expect(cases.length).toBeGreaterThan(300);
  for (const [n, [{ after }, saved]] of cases.entries()) {
    expect(readFileSync(join(folder, `f${n}`), 'utf8')).toBe(saved(after));
  }
});

test('a rewrite of any size is accepted', () => {
  const [before, after] = ['old', 'new'].map((word) => Array.from({ length: 20_000 }, (_, n) => `${word} ${n}`));
  const hunk = `@@ -1 @@\n${textOf([...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)])}`;
  expect(applyPatch(textOf(before), check(textOf(before), HEADER + hunk))).toBe(textOf(after));
});
