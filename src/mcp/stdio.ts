import type { Readable, Writable } from 'node:stream';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Endpoint } from './endpoint.ts';
import { LineTransport } from './line-transport.ts';
import { createServer } from './server.ts';

/** Serves both protocol generations. Resolves as soon as the host has gone, before the calls in flight are aborted. */
export function serveOnStreams(endpoint: Endpoint, input: Readable, output: Writable): Promise<void> {
  // The SDK quotes the whole of a message that it cannot use, prompt and all.
  const onerror = (error: Error) => endpoint.log.warn(error.message.replace(/: \{.*/s, ''));
  return new Promise((resolve) => {
    const transport = new LineTransport(input, output, resolve);
    serveStdio(({ era }) => Object.assign(createServer(endpoint, era), { onerror }), { transport, onerror });
  });
}
