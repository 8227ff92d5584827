import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch, createTwoFilesPatch, FILE_HEADERS_ONLY, structuredPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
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
  ['build on an earlier part', `@@ -1 @@\n-a\n+x\n+y\n${HEADER}@@ -2 @@\n-y\n b\n-c\n`, 'xbdefghij'],
])('hunks that %s give the change that was meant', (_, hunks, after) => {
  expect(check(LETTERS, HEADER + hunks)).toBe(trueDiff(LETTERS, textOf(after)));
});

test.each([
  ['change one line', '@@ -2 @@\n-b\n-c\n+B\n@@ -3 @@\n-c\n+C\n', 'Two hunks change line 3 of a.'],
  ['are the same', '@@ -2 @@\n b\n+B\n@@ -2 @@\n b\n+B\n', 'Two hunks change line 3 of a.'],
  ['are out of order and misnumbered', '@@ -9 @@\n-i\n@@ -4 @@\n-b\n', 'The hunk at line 4 is out of order in a.'],
])('hunks that %s are refused', (_, hunks, problem) => {
  expect(() => check(LETTERS, HEADER + hunks)).toThrow(problem);
});

test('in code that repeats, a hunk goes to the nearest fit, allowing for how far off the one before was', () => {
  const hunks = '@@ -1 @@\n-a\n+A\n@@ -3 @@\n-x\n+X\n';
  expect(applyPatch(textOf('xxaxxxx'), check(textOf('xxaxxxx'), HEADER + hunks))).toBe(textOf('xxAxXxx'));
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
