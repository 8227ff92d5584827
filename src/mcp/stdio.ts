import type { Readable, Writable } from 'node:stream';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Endpoint } from './endpoint.ts';
import { LineTransport } from './line-transport.ts';
import { createServer } from './server.ts';

/** Serves both protocol generations. Resolves as soon as the host has gone, before the calls in flight are aborted. */
export function serveOnStreams(endpoint: Endpoint, input: Readable, output: Writable): Promise<void> {
  return new Promise((resolve) => {
    serveStdio(({ era }) => createServer(endpoint, era), {
      transport: new LineTransport(input, output, resolve),
      // The SDK quotes the whole of a message that it cannot use, prompt and all.
      onerror: (error) => endpoint.log.warn(error.message.replace(/: \{.*/s, '')),
    });
  });
}
