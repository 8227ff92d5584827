export type Mode = 'sealed' | 'acting' | 'sandboxed';

/**
 * A script loaded into the CLI through NODE_OPTIONS, for what neither ACP nor a setting offers. It relies on
 * Node and on Google's wire format, and touches no credential. A sealed CLI that does not load it is refused, and
 * an answer whose ending it did not see is flagged.
 *
 * - ACP reports a cut-off or blocked answer as a normal end, and drops the model's real name, search sources
 *   and error details. Each is passed on, as a `_google` notification, when the CLI parses it.
 * - With no tools the CLI sends one empty tool, which Google has been seen to reject:
 *   https://github.com/ShishirPatil/gorilla/pull/770
 * - It adds 270 bytes to every tool for a scheduler that ACP does not use.
 * - It scans a whole message again for each piece that arrives, so it is given whole lines.
 * - As it starts it asks twice at once for the lock on its list of projects, and the loser sleeps for 100 ms. The same
 *   lock is tried more often at first.
 * - Sealed: the user's global GEMINI.md would join every system prompt, and opening a session would make all
 *   the others read the system prompt file again. Each session would also run git in our empty folder, and parse the
 *   built-in policies, every rule of which ours outranks.
 * - Sandboxed: before it enters the sandbox, the CLI would take all of stdin for a prompt. The script stays outside.
 */
export function preloadScript(mode: Mode): string {
  const body = { sealed: OBSERVE + POLL_LOCK + SEAL, acting: OBSERVE + POLL_LOCK, sandboxed: ENTER_SANDBOX }[mode];
  return `'use strict';\nif (process.argv.includes('--acp')) {${body}}\n`;
}

const OBSERVE = `
  const session = new (require('node:async_hooks').AsyncLocalStorage)();
  const { parse, stringify } = JSON;
  const write = process.stdout.write.bind(process.stdout);
  const tell = (method, params) => write(stringify({ jsonrpc: '2.0', method, params }) + '\\n');

  function observe(value) {
    if (value.method === 'initialize' && value.jsonrpc) return tell('_preloaded', {});
    if (value.jsonrpc && value.params && (value.method === 'session/prompt' || value.method === 'session/new')) {
      // The handler starts by reading the parameters, so its work inherits the session's id, or the lack of one.
      const { params } = value;
      return Object.defineProperty(value, 'params', { get: () => (session.enterWith(params.sessionId), params) });
    }
    const sessionId = session.getStore();
    if (!sessionId) return;
    const { candidates, promptFeedback, modelVersion, error } = value.response ?? value[0] ?? value;
    const { finishReason, groundingMetadata } = candidates?.[0] ?? {};
    const blockReason = promptFeedback?.blockReason;
    const sources = groundingMetadata?.groundingChunks;
    if (error?.code >= 400) tell('_google', { sessionId, error });
    else if (finishReason || blockReason || sources) {
      tell('_google', { sessionId, finishReason, blockReason, modelVersion, sources });
    }
  }
  const { push } = process.stdin;
  const held = [];
  process.stdin.push = function (chunk) {
    if (!chunk) return push.call(this, chunk);
    held.push(chunk);
    return !chunk.includes(10) || push.call(this, Buffer.concat(held.splice(0)));
  };
  JSON.parse = (text, reviver) => {
    const value = parse(text, reviver);
    if (value && typeof value === 'object') observe(value);
    return value;
  };
  JSON.stringify = (value, replacer, space) => {
    const body = value?.request ?? value;
    const tools = body?.contents && body.tools?.[0]?.functionDeclarations;
    if (tools?.length === 0) delete body.tools;
    for (const tool of tools || []) delete tool.parametersJsonSchema?.properties?.wait_for_previous;
    return stringify(value, replacer, space);
  };
`;

const POLL_LOCK = `
  const fs = require('node:fs');
  const { mkdir } = fs;
  const poll = (path, done, left) =>
    mkdir(path, (error) => (error?.code === 'EEXIST' && left ? setTimeout(poll, 2, path, done, left - 1) : done(error)));
  fs.mkdir = (path, ...rest) =>
    /projects\\.json\\.lock$/.test(path) && rest.length === 1 ? poll(path, rest[0], 50) : mkdir(path, ...rest);
`;

const SEAL = `
  const files = require('node:fs/promises');
  const { access, readdir } = files;
  files.access = (path, mode) => access(/\\.md$/i.test(path) ? '' : path, mode);
  const builtInPolicies = /gemini-cli.bundle.policies$/;
  files.readdir = async (path, options) => (builtInPolicies.test(path) ? [] : readdir(path, options));

  const children = require('node:child_process');
  const { spawn } = children;
  children.spawn = (program, ...rest) => {
    if (/(?:^|[\\\\/])git(?:\\.exe)?$/i.test(program)) throw new Error('There is no repository here.');
    return spawn(program, ...rest);
  };
  require('node:module').syncBuiltinESMExports();

  const emitter = require('node:events').prototype;
  const { on } = emitter;
  emitter.on = function (name, listener) {
    return name === 'memory-changed' ? this : on.call(this, name, listener);
  };
`;

const ENTER_SANDBOX = `
  Object.defineProperty(process.stdin, 'readableEnded', { value: true });
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/ --require "[^"]*"$/, '');
`;
