import type { Command } from 'commander';
import { sessionsReport } from '../consult/reports.ts';
import { Failure } from '../core/failure.ts';
import { plural } from '../core/format.ts';
import { transcript } from '../sessions/transcript.ts';
import { positiveInteger, run } from './command.ts';

export function define(command: Command): void {
  const list = command
    .command('list')
    .description('List the conversations, latest first')
    .option('--limit <count>', 'How many', positiveInteger('--limit'), 30)
    .option('--json', 'Print JSON');
  run(list, async ({ services, print }) => {
    const { limit, json } = list.opts<{ limit: number; json?: boolean }>();
    const { sessions: all, store } = await services();
    const sessions = all.list(limit);
    if (store.fault) throw store.fault;
    print(json ? JSON.stringify(sessions, null, 2) : sessionsReport(sessions, process.stdout.columns || undefined));
  });

  const show = command.command('show <id>').description('Print a conversation').option('--json', 'Print JSON');
  run(show, async ({ services, print }, [id = '']) => {
    const { sessions } = await services();
    const [session, turns] = [sessions.get(id), sessions.turns(id)];
    print(show.opts().json ? JSON.stringify({ ...session, turns }, null, 2) : transcript(session, turns));
  });

  const remove = command
    .command('delete [ids...]')
    .description('Delete conversations')
    .option('--all', 'Delete every one');
  run(remove, async ({ services, print }, given) => {
    const { sessions, store } = await services();
    const { all } = remove.opts();
    if (!all && given.length === 0) throw new Failure('invalid', 'Name the sessions to delete, or pass --all.');
    const doomed = all ? sessions.list(Number.MAX_SAFE_INTEGER).map(({ id }) => id) : [...new Set(given)];
    await sessions.delete(doomed);
    if (store.fault) throw store.fault;
    print(`Deleted ${plural(doomed.length, 'session')}.`);
  });
}
