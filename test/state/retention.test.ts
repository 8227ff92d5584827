import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { deleteSessions, prune } from '../../src/state/retention.ts';
import { Store } from '../../src/state/store.ts';
import { scratch } from '../support/scratch.ts';

const IDS = Array.from({ length: 12 }, (_, n) => `s${n + 10}`);
const { signal } = new AbortController();

/** Sessions of a megabyte each, last used at the times 0 to 11, which take several transactions to delete. */
function filled() {
  const store = new Store(join(scratch(), 'state.db'), {});
  onTestFinished(() => store.close());
  store.write((db) => {
    for (const [at, id] of IDS.entries()) {
      db.run("INSERT INTO sessions VALUES (?, '', '[]', '{}', 1, ?)", id, at);
      db.run("INSERT INTO turns VALUES (?, 1, ?, 0, '', '', '', '', ?)", id, id, 'x'.repeat(2 ** 20));
      db.run("INSERT INTO tasks VALUES (?, '', '', 'done', '', 0, 0, 0, ?, '{}', '{}')", id, at);
    }
  });
  const left = (column, table) =>
    store
      .read((db) => db.all(`SELECT ${column} AS id FROM ${table}`))
      .map(({ id }) => id)
      .sort();
  return {
    store,
    left: () => ({ sessions: left('id', 'sessions'), turns: left('session', 'turns'), tasks: left('id', 'tasks') }),
  };
}

test('pruning goes in steps, and spares a session that is taken up between them', async () => {
  const { store, left } = filled();
  const pruning = prune(store, 10, signal);
  while (left().sessions.length === IDS.length) await setImmediate();
  const { sessions, turns } = left();
  expect([sessions.includes('s18'), turns]).toEqual([true, sessions]);
  store.write((db) => db.run("UPDATE sessions SET updated = 99 WHERE id = 's18'"));
  await pruning;
  expect(left()).toEqual({ sessions: ['s18', 's20', 's21'], turns: ['s18', 's20', 's21'], tasks: ['s20', 's21'] });
});

test('deleting many sessions takes their turns and tasks, and no others', async () => {
  const { store, left } = filled();
  await deleteSessions(store, IDS.slice(1));
  expect(left()).toEqual({ sessions: ['s10'], turns: ['s10'], tasks: ['s10'] });
});
