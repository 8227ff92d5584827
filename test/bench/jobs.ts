import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Connection } from '../../src/state/connection.ts';
import { declared } from '../backends/harness.ts';
import { commitAll } from '../support/repository.ts';
import { repeat } from './measure.ts';

// Each job runs at a usual size and at ten times that. `prepare` returns the tool call, the same as a command line
// (it may have only one of the two), and a piece of the right result.

export const source = (n: number, bytes: number) =>
  `export const value${n} = 'some text';\n`.repeat(bytes / 32).slice(0, bytes);

export function writeTree(folder: string, count: number, bytes: number, text = source) {
  for (let n = 0; n < count; n++) {
    const path = join(folder, 'src', `part${n % 100}`, `file${n}.ts`);
    if (n < 100) mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text(n, bytes));
  }
}

export function changeTree(folder: string, count: number) {
  writeTree(folder, count, 1000);
  commitAll(folder);
  writeTree(folder, count, 1000, (n, bytes) => source(n + 1, bytes));
}

const query = (args, flags, expected, input?) => ({
  tool: ['gemini_query', args],
  command: ['ask', ...flags],
  expected,
  input,
});

const attaching =
  (bytesEach) =>
  ({ user }, count) => {
    writeTree(user.project, count, bytesEach);
    return query({ prompt: 'hi', files: ['src'] }, ['--files', 'src', 'hi'], 'echo: hi');
  };

/** The model makes one tool call, and answers with what it was told. */
const exploring =
  (name, args, expected) =>
  ({ user, google }, count) => {
    writeTree(user.project, count, 200);
    if (name === 'git') commitAll(user.project);
    google.script(
      (request) =>
        request.body.contents.at(-1).parts[0].functionResponse?.response.output ?? {
          // The CLI puts a prefix before the names of our tools.
          calls: [{ name: declared(request).find((known) => known.endsWith(name)), args }],
        },
    );
    return query({ prompt: 'hi' }, ['hi'], expected);
  };

async function conversation(server, turns: number) {
  const { session } = (await server.query('x'.repeat(200))).meta;
  await repeat(turns - 1, () => server.query('x'.repeat(200), { session }));
  return session;
}

/** Copies one real task and session until there are `count` of each. */
async function stored({ user, server }, count: number) {
  await server.query('hi');
  const db = new Connection(join(user.state, 'state.db'));
  const copies = `WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ${count - 1})`;
  for (const [table, key] of Object.entries({ tasks: 'id', task_logs: 'task', sessions: 'id', turns: 'session' })) {
    const columns = db.all(`PRAGMA table_info(${table})`).map(({ name }) => (name === key ? `${key} || n` : name));
    db.run(`${copies} INSERT INTO ${table} SELECT ${columns} FROM ${table}, copy`);
  }
  db.close();
}

const withStored = (call) => async (context, count) => {
  await stored(context, count);
  return call;
};

const QUESTIONS = [
  {
    name: 'Prompt, bytes',
    sizes: [400_000, 4_000_000],
    prepare: (_, bytes) => query({ prompt: source(1, bytes) }, [], 'echo: ', source(1, bytes)),
  },
  {
    name: 'Prompt through the CLI, bytes',
    sizes: [100_000, 1_000_000],
    accounts: ['cli'],
    prepare: (_, bytes) => query({ prompt: source(1, bytes) }, [], 'echo: ', source(1, bytes)),
  },
  {
    name: 'Prompt past the context (refused), bytes',
    sizes: [8_000_000],
    prepare: (_, bytes) => query({ prompt: source(1, bytes) }, [], 'the model takes', source(1, bytes)),
  },
  { name: 'Attached files of 3 KB', sizes: [100, 1000], prepare: attaching(3000) },
  { name: 'Attached files of 300 bytes', sizes: [1000, 10_000], prepare: attaching(300) },
  {
    name: 'Globs over 10,000 files',
    sizes: [20, 200],
    prepare({ user }, count) {
      writeTree(user.project, 10_000, 100);
      const files = Array.from({ length: count }, (_, n) => `**/file${n}.ts`);
      return query({ prompt: 'hi', files }, [...files.flatMap((glob) => ['--files', glob]), 'hi'], `${count - 8} more`);
    },
  },
  {
    name: 'Attached diff, changed files',
    sizes: [100, 1000],
    prepare({ user }, count) {
      changeTree(user.project, count);
      return query({ prompt: 'hi', diff: 'working' }, ['--diff', 'working', 'hi'], 'echo: hi');
    },
  },
  {
    name: 'Model reads the end of a file, bytes',
    sizes: [800_000, 8_000_000],
    prepare(context, bytes) {
      writeFileSync(join(context.user.project, 'big.ts'), `${source(1, bytes)}\nThe end.`);
      return exploring('read', { path: 'big.ts', start: bytes / 40 }, 'value1')(context, 0);
    },
  },
  {
    name: 'Model searches, files',
    sizes: [10_000, 100_000],
    prepare: exploring('search', { pattern: 'value777 ' }, 'file777.ts'),
  },
  { name: 'Model lists, files', sizes: [10_000, 100_000], prepare: exploring('list', {}, 'part0') },
  {
    name: 'Model runs git status, files',
    sizes: [2000, 20_000],
    prepare: exploring('git', { command: 'status' }, 'main'),
  },
  {
    name: 'Follow-up, earlier turns of 400 bytes',
    sizes: [100, 1000],
    async prepare({ server }, turns) {
      const session = await conversation(server, turns);
      return query({ prompt: 'hi', session }, ['--session', session, 'hi'], 'echo: hi');
    },
  },
  {
    name: 'Reading a session, turns',
    sizes: [100, 1000],
    async prepare({ server }, turns) {
      const session = await conversation(server, turns);
      return {
        tool: ['gemini_info', { action: 'list_sessions', session }],
        command: ['sessions', 'show', session],
        expected: 'Answer 1 ',
      };
    },
  },
  {
    name: 'Answer, characters (all pages)',
    sizes: [100_000, 1_000_000],
    prepare({ google }, size) {
      google.script(() => ({ text: [...Array(size / 1000).fill(source(1, 1000)), 'The end.'] }));
      return query({ prompt: 'hi' }, ['hi'], 'The end.');
    },
  },
  {
    name: 'Stored answer, characters (all pages)',
    sizes: [100_000, 1_000_000],
    async prepare({ google, server }, size) {
      google.next(`${source(1, size)}The end.`);
      const id = (await server.query('hi')).meta.task;
      return { tool: ['gemini_task', { action: 'get', id }], command: ['tasks', 'get', id], expected: 'The end.' };
    },
  },
  {
    name: 'Answer, checked citations',
    sizes: [50, 500],
    prepare({ user, google }, count) {
      writeTree(user.project, count, 3000);
      google.script(() =>
        Array.from({ length: count }, (_, n) => `src/part${n % 100}/file${n}.ts:${n ? 5 : 999}`).join(' '),
      );
      return query({ prompt: 'hi' }, ['hi'], 'not found: src/part0/file0.ts:999');
    },
  },
  {
    name: 'Answer checked against a schema, items',
    sizes: [2000, 20_000],
    prepare({ google }, count) {
      google.script(() => JSON.stringify(Array.from({ length: count }, (_, n) => ({ name: `item ${n}` }))));
      const schema = { type: 'array', items: { type: 'object', properties: { name: { type: 'string' } } } };
      const flags = ['--response-schema', JSON.stringify(schema), 'hi'];
      return query({ prompt: 'hi', response_schema: schema }, flags, '"item 7"');
    },
  },
  {
    name: 'A schema not seen before, properties',
    sizes: [150, 1500],
    prepare({ google }, count) {
      google.script(() => '{"p7":{"name":"seven"}}');
      const item = { type: 'object', properties: { name: { type: 'string' } } };
      const properties = Object.fromEntries(Array.from({ length: count }, (_, n) => [`p${n}`, item]));
      const args = () => ({ prompt: 'hi', response_schema: { title: randomUUID(), properties } });
      return query(args, ['--response-schema', JSON.stringify({ properties }), 'hi'], '"seven"');
    },
  },
  ...Object.entries({
    Question: query({ prompt: 'hi' }, ['hi'], 'echo: hi'),
    'Task list': { tool: ['gemini_task', { action: 'list' }], command: ['tasks'], expected: 'done' },
    'Session list': {
      tool: ['gemini_info', { action: 'list_sessions' }],
      command: ['sessions'],
      expected: 'First question',
    },
    Usage: { tool: ['gemini_info', { action: 'usage' }], command: ['usage'], expected: 'Total' },
    'Status and doctor': {
      tool: ['gemini_info', { action: 'status' }],
      command: ['doctor'],
      expected: 'gemini-3.8-flash',
    },
  }).map(([name, call]) => ({
    name: `${name}, stored tasks and sessions`,
    sizes: [10_000, 100_000],
    prepare: withStored(call),
  })),
];

/** Those whose size the CLI's driver has to carry too. */
const ALSO_THROUGH_CLI = /^(?:Attached files of 300|Model searches|Follow-up|Answer, characters)/;

export const JOBS = QUESTIONS.flatMap((job) =>
  ALSO_THROUGH_CLI.test(job.name) ? [job, { ...job, name: `${job.name}, through the CLI`, accounts: ['cli'] }] : [job],
);
