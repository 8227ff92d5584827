import { once } from 'node:events';
import { serveOnStreams } from '../mcp/stdio.ts';
import { type Runtime, withRuntime } from './runtime.ts';

export async function serveUntilClosed({ settings, log, services, signal }: Runtime): Promise<undefined> {
  for (const problem of settings.problems) log.error(problem.explain());
  if (process.stdin.isTTY)
    process.stderr.write('Waiting for an MCP host on stdin. For the commands, run: gemini-mcp --help\n');
  const served = serveOnStreams({ settings, log, services, remote: false }, process.stdin, process.stdout);
  await Promise.race([served, once(signal, 'abort')]);
}

export function serveWithoutFlags(): Promise<undefined> {
  return withRuntime({}, 'info', serveUntilClosed);
}
