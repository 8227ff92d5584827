import type { Readable, Writable } from 'node:stream';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/server';
import { isObject, parseJson } from '../core/json.ts';
import { lineOf, readLines } from './stdio-limits.ts';

/**
 * MCP's stdio framing on any pair of streams. Unlike on the SDK's transport, a message that is too large in either
 * direction fails only its own call.
 */
export class LineTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onerror?: Transport['onerror'];
  onclose?: Transport['onclose'];
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #ended: () => void;
  #closed = false;

  /** `ended` is called as soon as the other side has gone, before the calls in flight are aborted. */
  constructor(input: Readable, output: Writable, ended: () => void) {
    this.#input = input;
    this.#output = output;
    this.#ended = ended;
  }

  async start(): Promise<void> {
    const close = () => void this.close();
    const fail = (error: Error) => {
      if (!this.#closed) this.onerror?.(error);
      close();
    };
    const receive = (line: string) => {
      // The SDK's server checks the shape of every message that it is given.
      const message = parseJson(line);
      if (isObject(message)) this.onmessage?.(message as JSONRPCMessage);
      else if (line.trim()) this.onerror?.(new Error('Ignored a line that is not a JSON object'));
    };
    const read = readLines(receive, (refusal) => void this.send(refusal));
    this.#input.on('data', read).on('error', fail).on('end', close).on('close', close);
    this.#output.on('error', fail);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (!this.#closed) this.#output.write(lineOf(message));
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#input.pause();
    this.#ended();
    this.onclose?.();
  }
}
