import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { declared } from '../backends/harness.ts';
import { errors } from '../emulator/index.ts';
import { stillAlive } from '../support/processes.ts';
import { createUser } from '../support/product.ts';
import { useWorld } from '../support/world.ts';

const { google } = await useWorld();

describe('letting Gemini act', () => {
  const actor = (allow, trusted = true) => {
    const me = createUser(google, ['cli', 'api'], { files: { 'a.txt': 'old\n' }, env: { GEMINI_MCP_ALLOW: allow } });
    if (trusted)
      writeFileSync(join(me.home, '.gemini/trustedFolders.json'), JSON.stringify({ [me.project]: 'TRUST_FOLDER' }));
    return me;
  };
  const write = (me) => ({
    calls: [{ name: 'write_file', args: { file_path: join(me.project, 'a.txt'), content: 'new\n' } }],
  });

  test('auto_edit edits the real workspace and lists the change; a 429 afterwards is not failed over', async ({
    onTestFinished,
  }) => {
    const me = actor('edit');
    onTestFinished(me.close);
    const server = await me.connect();
    google.next(write(me), 'Edited.');
    expect((await server.query('edit it', { approval_mode: 'auto_edit' })).footer).toContain('changed a.txt');
    expect(readFileSync(join(me.project, 'a.txt'), 'utf8')).toBe('new\n');
    expect(declared(google.requests[0])).not.toContain('run_shell_command');

    writeFileSync(join(me.project, 'a.txt'), 'old again\n');
    google.next(write(me), errors.loginQuota());
    expect((await server.query('edit it', { approval_mode: 'auto_edit' })).text).toMatch(
      /had begun to act.*changed a\.txt/s,
    );
    expect(google.requests).toHaveLength(4);
  });

  test('yolo runs a command, and flags that the driver owns are refused by name', async ({ onTestFinished }) => {
    const me = actor('shell,raw_args');
    onTestFinished(me.close);
    const server = await me.connect({ env: { PATH: `${me.env.PATH}:/bin:/usr/bin` } });
    expect((await server.query('hi', { extra_args: ['-o', 'json'] })).text).toContain('-o');
    google.next({ calls: [{ name: 'run_shell_command', args: { command: 'printenv GREETING > b.txt' } }] }, 'Ran.');
    expect((await server.query('run it', { yolo: true, env: { GREETING: 'hello' } })).footer).toContain(
      'changed b.txt',
    );
    expect(readFileSync(join(me.project, 'b.txt'), 'utf8')).toBe('hello\n');
  });

  test('a command that never ends is named at the idle timeout, and killed', async ({ onTestFinished }) => {
    const me = actor('shell');
    onTestFinished(me.close);
    const server = await me.connect({ env: { PATH: `${me.env.PATH}:/bin:/usr/bin`, GEMINI_TIMEOUT: '8000' } });
    const command = `node -e "fs.writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000)"`;
    google.next({ calls: [{ name: 'run_shell_command', args: { command } }] });
    const { isError, text } = await server.query('run the tests', { yolo: true });
    expect([isError, text]).toEqual([true, expect.stringMatching(/The tool execute gave no result/)]);
    const pid = Number(readFileSync(join(me.project, 'pid'), 'utf8'));
    await expect.poll(() => stillAlive([pid]), { timeout: 30_000 }).toEqual([]);
  });

  test('an untrusted folder gets an explanation, and stays untrusted', async ({ onTestFinished }) => {
    const me = actor('edit', false);
    onTestFinished(me.close);
    const server = await me.connect();
    expect(await server.query('edit it', { approval_mode: 'auto_edit' })).toMatchObject({
      isError: true,
      text: expect.stringMatching(/trust/i),
    });
    expect(existsSync(join(me.home, '.gemini/trustedFolders.json'))).toBe(false);
    expect((await server.query('just a question')).meta.backend).toBe('cli');
  });
});
