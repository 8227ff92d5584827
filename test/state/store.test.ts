import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { DatabaseSync } from '@photostructure/sqlite';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { Store } from '../../src/state/store.ts';
import { scratch } from '../support/scratch.ts';

const PATIENT = { timeout: 30_000 };
const lock = (session) => (db) => db.run("INSERT INTO session_locks VALUES (?, '', '')", session);
const locks = (db) => db.all('SELECT session FROM session_locks').map(({ session }) => session);

/** A store whose database another connection has locked. */
function lockedStore() {
  const folder = scratch();
  const warnings = [];
  const store = new Store(join(folder, 'state.db'), { warn: (text) => warnings.push(text), info() {} });
  store.write(lock('before'));
  const other = new DatabaseSync(store.path);
  other.exec('BEGIN IMMEDIATE');
  onTestFinished(() => store.close());
  return { folder, store, other, warnings };
}

test('a lock is waited for in full only once, and again after it has gone', async () => {
  const { store, other } = lockedStore();
  const waits = [];
  store.write((db) => waits.push(db.get('PRAGMA busy_timeout').timeout));
  other.close();
  await expect.poll(() => store.fault, PATIENT).toBeUndefined();
  expect(waits.at(-1)).toBe(20);
  expect(store.read((db) => db.get('PRAGMA busy_timeout').timeout)).toBe(1000);
});

test('staged writes are seen by the next read, and each reaches the disk whole or not at all', async () => {
  const { store, other, warnings } = lockedStore();
  other.exec('ROLLBACK');
  onTestFinished(() => other.close());
  store.stage(lock('c'));
  expect(store.read(locks)).toEqual(['before', 'c']);
  store.stage(lock('d'));
  store.stage((db) => [lock('half')(db), lock('c')(db)]);
  store.stage(lock('e'));
  await new Promise(setImmediate);
  expect(locks({ all: (sql) => other.prepare(sql).all() })).toEqual(['before', 'c', 'd', 'e']);
  expect(warnings).toEqual([expect.stringContaining('is lost')]);
});

test('a write that no longer fits is reported, and does not keep the others from the disk', async () => {
  const { store, other, warnings } = lockedStore();
  for (const session of ['before', 'meanwhile']) store.write(lock(session));
  other.close();
  await expect.poll(() => store.fault, PATIENT).toBeUndefined();
  expect(store.read(locks)).toEqual(['before', 'meanwhile']);
  expect(warnings).toEqual([expect.stringContaining('locked'), expect.stringContaining('is lost')]);
});

test('closing lets go of the file, which then holds everything by itself', () => {
  const { folder, store, other } = lockedStore();
  other.close();
  store.close();
  expect(readdirSync(folder)).toEqual(['state.db']);
});

test('four processes that create one database at the same instant all succeed', async () => {
  const opener = fileURLToPath(new URL('opener.ts', import.meta.url));
  const children = [0, 1, 2, 3].map(() => execa(process.execPath, ['--import', 'tsx', opener], { buffer: false }));
  onTestFinished(() => Promise.all(children.map((child) => child.stdin.end() && child)));
  const readers = children.map((child) => child[Symbol.asyncIterator]());
  const lines = () => Promise.all(readers.map(async (reader) => (await reader.next()).value));
  await lines();
  for (let round = 0; round < 20; round++) {
    const path = join(scratch(), 'state.db');
    // Few cores rarely bring about the collision, so in some rounds a fifth is caught in the middle of creating it.
    const fifth = round % 5 === 0 ? new DatabaseSync(path) : undefined;
    fifth?.exec('BEGIN IMMEDIATE');
    const order = JSON.stringify([path, Date.now() + 15]);
    for (const child of children) child.stdin.write(`${order}\n`);
    if (fifth) await sleep(150).then(() => fifth.close());
    expect(await lines()).toEqual(['ok', 'ok', 'ok', 'ok']);
  }
});
