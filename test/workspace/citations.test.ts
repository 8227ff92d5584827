import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { missingCitations } from '../../src/workspace/citations.ts';
import { findReferences } from '../../src/workspace/references.ts';
import { scratch } from './scratch.ts';

const three = 'a\nb\nc\n';
const project = () =>
  scratch({
    'src/deep/a.ts': three,
    'a.ts': 'short\n',
    'app/(shop)/[id]/page.tsx': three,
    'my docs/read me.md': three,
    'pkg/__init__.py': three,
    Makefile: three,
    '.env': 'x',
    '../web/b.ts': three,
    '../outside.ts': '',
  }).open({ include: ['../web'] });

test('a missing file and a line past the end are named, once each', async () => {
  const answer =
    'See `src/gone.ts:1`, src/deep/a.ts:4, (a.ts:2-9), [x](gone.py:7), Makefile:9, web/b.ts:4, src/gone.ts:1.';
  expect((await missingCitations(project(), answer)).sort()).toEqual(
    ['src/gone.ts:1', 'src/deep/a.ts:4', 'a.ts:2-9', 'gone.py:7', 'Makefile:9', 'web/b.ts:4'].sort(),
  );
});

test.each([
  'src/deep/a.ts:3 ./src/deep/a.ts:1-3 src\\deep\\a.ts:2:14 app/src/deep/a.ts:1 b/src/deep/a.ts:1',
  'a.ts:3 deep/a.ts:3 page.tsx:1 b.ts:2 web/b.ts:3 src/.../a.ts:2',
  '**app/(shop)/[id]/page.tsx:3** [a.ts:1](src/deep/a.ts:1) `my docs/read me.md:3` \\_\\_init\\_\\_.py:1 见src/deep/a.ts:1',
  'https://example.com/x.js:10 http://localhost:3000/a.ts:99 localhost:8080 db.internal:5432 docs.rs:443 10.0.0.1:80',
  'at 10:30, 2027-01-02T10:30:00Z, 16:9, node:20, ghcr.io/acme/app:3, Node.js:20, {line:5} items[a.length:2] x[self.c:4]',
  '.env:50 ../outside.ts:9 ../gone.ts:9 /usr/lib/node/x.js:4 github.com/acme/lib/x.go:12 node:internal/main.js:3',
])('no alarm for %s', async (answer) => {
  expect(await missingCitations(project(), answer)).toEqual([]);
});

test('a path that exists is not excused by a longer file of that name further down', async () => {
  const workspace = scratch({ 'src/a.ts': 'one\n', 'packages/p/src/a.ts': three }).open();
  expect(await missingCitations(workspace, 'src/a.ts:3 a.ts:3 p/src/a.ts:3')).toEqual(['src/a.ts:3']);
});

test('a workspace that cannot be listed does not fail the answer', async () => {
  const workspace = project();
  rmSync(workspace.roots[0].path, { recursive: true });
  expect(await missingCitations(workspace, 'a.ts:1')).toEqual([]);
});

test('any text gives references that it really holds', async () => {
  const workspace = project();
  const unit = fc.constantFrom(...'a/\\.:-19()[] \n\0é', '.ts', '://', 'a.ts:1');
  await fc.assert(
    fc.asyncProperty(fc.string({ unit, size: 'medium' }), async (answer) => {
      for (const { text } of findReferences(answer)) expect(answer).toContain(text);
      for (const text of await missingCitations(workspace, answer)) expect(answer).toContain(text);
    }),
    { seed: 5, numRuns: 200 },
  );
});

test.each(['a', 'a/', 'a.', '(', ':1', 'a:', '1-', '://', 'é', '𝒜'])(
  'megabytes of %j do not hang the parser',
  (unit) => {
    expect(findReferences(`${unit.repeat(2_000_000)} a.ts:1`).at(-1)?.text).toBe('a.ts:1');
  },
);
