import { pathToFileURL } from 'node:url';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { errors, KEYS } from '../emulator/index.ts';
import { BIN, CLIENTS } from '../support/product.ts';
import { scratch } from '../support/scratch.ts';
import { latch, useWorld } from '../support/world.ts';

const { google, user } = await useWorld();

describe.each(CLIENTS)('the %s client', (client) => {
  test('gets an answer with its footer, facts and links', async () => {
    const server = await user(['api']).connect({ client });
    const { answer, footer, meta, content, structuredContent } = await server.query('hello');
    expect(answer).toBe('echo: hello');
    expect(footer).toMatch(/^\[gemini-mcp · api · gemini-3\.8-flash · session s_\w+ · billed, about <?\$[\d.]+\]$/);
    expect(meta).toMatchObject({ backend: 'api', status: 'done', attempts: [{ backend: 'api' }] });
    expect(content.slice(1).map((link) => link.uri)).toEqual([
      `tasks://${meta.task}/log`,
      `tasks://${meta.task}/summary`,
    ]);
    expect(structuredContent).toBeUndefined();
    if (client !== 'v1') {
      expect(server.client.getNegotiatedProtocolVersion()).toBe(client === 'modern' ? '2026-07-28' : '2025-11-25');
    }
  });

  test('cancels the upstream request, and the route is not penalised', async () => {
    const server = await user(['free', 'api']).connect({ client });
    google.next({ text: 'half', after: 'stall' });
    const controller = new AbortController();
    const call = server.query('slow', {}, { signal: controller.signal });
    const request = await google.waitForRequest();
    controller.abort();
    await expect(call).rejects.toThrow();
    expect(await request.closed).toBe('aborted');
    expect((await server.query('next')).meta.attempts).toEqual([{ backend: 'free', model: 'gemini-3.8-flash' }]);
    expect((await server.call('gemini_task', { action: 'list' })).text).toMatch(/cancelled.*slow/);
  });

  test('is told what is happening', async () => {
    const server = await user(['free', 'api'], { files: { 'a.ts': 'export {};\n' } }).connect({ client });
    const { gate, open } = latch();
    google.next({ thought: 'Weighing it up', calls: [{ name: 'read', args: { path: 'a.ts' } }] }, errors.spendCap(), {
      gate,
      text: 'ok',
    });
    const messages: string[] = [];
    const onprogress = ({ message }) => {
      messages.push(message);
      if (message.startsWith('Failing over')) open();
    };
    await server.query('look', {}, { onprogress });
    expect(messages).toEqual(
      expect.arrayContaining(['Thinking: Weighing it up', 'Reading a.ts', 'Failing over to api (gemini-3.8-flash)']),
    );
  });

  test('supplies the workspace through its roots, passing over one that is no local path', async () => {
    const root = scratch({ 'née ici.txt': 'from the root' });
    const roots = async () => ({ roots: [{ uri: 'file://elsewhere/a%2Fb' }, { uri: pathToFileURL(root).href }] });
    const prepare = (host) => host.setRequestHandler(client === 'v1' ? ListRootsRequestSchema : 'roots/list', roots);
    const server = await user(['api']).connect({ client, capabilities: { roots: {} }, prepare });
    await server.query('read it', { files: ['née ici.txt'] });
    expect(google.requests.map((request) => request.text)).toEqual([expect.stringContaining('from the root')]);
  });
});

test('the default tools take at most 3,500 bytes, and listing them asks nothing of Google', async () => {
  const server = await user(['cli', 'free', 'api']).connect();
  const listed = await server.client.listTools();
  expect(listed.tools.map((tool) => tool.name)).toEqual(['gemini_query', 'gemini_info', 'gemini_task']);
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThanOrEqual(3500);
  expect(google.calls).toEqual([]);
});

test('an unknown or ill-typed argument is named', async () => {
  const server = await user(['api']).connect();
  expect((await server.query('hi', { temperature: 1 })).text).toContain('has no argument "temperature"');
  expect((await server.query('hi', { files: 'a.ts' })).text).toContain('files: Invalid input: expected array');
  expect((await server.query('hi', { model: '../files' })).text).toContain('is not a model');
  expect((await server.query('  ')).text).toBe('The prompt is empty.');
  expect(google.requests).toEqual([]);
});

test('a parameter that is switched off is unlisted, and refused with the setting that allows it', async () => {
  const server = await user(['api']).connect();
  const [{ inputSchema }] = (await server.client.listTools()).tools;
  for (const [args, setting] of [
    [{ yolo: true }, '"shell" to GEMINI_MCP_ALLOW'],
    [{ approval_mode: 'yolo' }, '"shell" to GEMINI_MCP_ALLOW'],
    [{ approval_mode: 'auto_edit' }, '"edit" to GEMINI_MCP_ALLOW'],
    [{ sandbox: true }, '"edit" to GEMINI_MCP_ALLOW'],
    [{ extra_args: ['-d'] }, '"raw_args" to GEMINI_MCP_ALLOW'],
    [{ env: { A: 'b' } }, '"raw_args" to GEMINI_MCP_ALLOW'],
    [{ cached_content: 'cachedContents/x' }, '"caches" to GEMINI_MCP_TOOLSETS'],
    [{ stores: ['x'] }, '"stores" to GEMINI_MCP_TOOLSETS'],
  ]) {
    expect(inputSchema.properties).not.toHaveProperty(Object.keys(args)[0]);
    expect((await server.query('hi', args)).text).toContain(setting);
  }
  expect(google.requests).toEqual([]);
  expect((await server.query('hi', { approval_mode: 'plan' })).answer).toBe('echo: hi');
});

test('stdout carries only protocol, and the log on stderr hides the key', async () => {
  const { env, project } = user(['api'], { env: { GEMINI_MCP_LOG_LEVEL: 'debug' } });
  google.next(errors.consumerSuspended(KEYS.api));
  const child = execa(process.execPath, [BIN], { env, extendEnv: false, cwd: project });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const clientInfo = { name: 'old-host', version: '1' };
  send({ id: 1, method: 'initialize', params: { protocolVersion: '2024-11-05', capabilities: {}, clientInfo } });
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/call', params: { name: 'gemini_query', arguments: { prompt: 'hi' } } });
  for await (const line of child) if (JSON.parse(line).id === 2) child.stdin.end();

  const { stdout, stderr } = await child;
  const [, reply, ...rest] = stdout.split('\n').map((line) => JSON.parse(line));
  expect(rest).toEqual([]);
  // A host of this age does not know resource links.
  expect(reply.result).toMatchObject({ isError: true, content: [{ type: 'text' }] });
  expect(stderr.split('\n').map((line) => JSON.parse(line).level)).toContain('debug');
  expect(stdout + stderr).not.toContain(KEYS.api);
});

test('lines that are not messages end nothing, and are logged without their text', async () => {
  const { env, project } = user(['api']);
  const child = execa(process.execPath, [BIN], { env, extendEnv: false, cwd: project });
  const junk = ['', 'PRIVATE', 'null', '5', '[]', '{"PRIVATE":1}', '{"jsonrpc":"2.0","method":7,"id":"PRIVATE"}'];
  const clientInfo = { name: 'host', version: '1' };
  const calls = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } },
    { id: 2, method: 'tools/call', params: { name: 5 } },
    { id: 3, method: 'tools/call', params: { name: 'gemini_query', arguments: 'hi' } },
    { id: 4, method: 'tools/call', params: { name: 'gemini_query', arguments: { prompt: 'hi' } } },
  ];
  for (const call of calls) child.stdin.write([...junk, JSON.stringify({ jsonrpc: '2.0', ...call }), ''].join('\r\n'));
  for await (const line of child) if (JSON.parse(line).id === 4) child.stdin.end();

  const { stdout, stderr } = await child;
  const replies = stdout.split('\n').map((line) => JSON.parse(line));
  expect(replies.toSorted((a, b) => a.id - b.id).slice(1)).toMatchObject([
    { error: { code: -32602 } },
    { error: { code: -32602 } },
    { result: { content: [{ text: expect.stringContaining('echo: hi') }, {}, {}] } },
  ]);
  expect(stderr).toMatch(/not a JSON object.*Unknown message type/s);
  expect(stderr).not.toContain('PRIVATE');
});

test('the workspace is cwd, else GEMINI_TASK_CWD, else CLAUDE_PROJECT_DIR, else the working directory', async () => {
  const [named, configured, hosts] = ['named', 'configured', 'hosts'].map((name) => scratch({ 'a.txt': `in ${name}` }));
  const me = user(['api'], { files: { 'a.txt': 'in working' } });
  const both = await me.connect({ env: { GEMINI_TASK_CWD: configured, CLAUDE_PROJECT_DIR: hosts } });
  await both.query('hi', { files: ['a.txt'], cwd: named });
  await both.query('hi', { files: ['a.txt'] });
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a placeholder that the host failed to fill in
  for (const CLAUDE_PROJECT_DIR of [hosts, '${workspaceFolder}']) {
    await (await me.connect({ env: { CLAUDE_PROJECT_DIR } })).query('hi', { files: ['a.txt'] });
  }
  expect(google.requests.map(({ text }) => /^in (\w+)$/m.exec(text)[1])).toEqual([
    'named',
    'configured',
    'hosts',
    'working',
  ]);
});

test('started in the home folder, it answers with no workspace and says how to get one', async () => {
  const me = user(['api']);
  const server = await me.connect({ cwd: me.home });
  expect((await server.query('hi')).answer).toBe('echo: hi');
  expect(google.requests[0].body.tools).toBeUndefined();
  expect((await server.query('hi', { files: ['a.txt'] })).text).toMatch(/no workspace.*cwd/s);
});

test('a server started by our own child refuses to recurse', async () => {
  const server = await user(['api'], { env: { GEMINI_MCP_DEPTH: '1' } }).connect();
  expect((await server.query('hi')).text).toContain('will not recurse');
  expect(google.requests).toEqual([]);
});
