import { type Readable, Transform, type Writable } from 'node:stream';
import { type JSONRPCMessage, ProtocolErrorCode, type RequestId } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

/** Far above any prompt that a model can take. */
export const LARGEST_REQUEST_BYTES = 64 * 1024 * 1024;
/** The MCP SDK's clients close the connection at 10 MiB, counting whatever else is in their buffer. */
const LARGEST_REPLY_BYTES = 10_000_000;

const NEWLINE = 10;
const EDGE_BYTES = 1024;
const ID = /"id"\s*:\s*(-?\d{1,15}|"[^"\\\p{Cc}]*")/u.source;
const OTHER = /"(?:jsonrpc|method)"\s*:\s*"[^"]*"/.source;
/** Only before or after `params`, where no argument can imitate it. */
const LEADING_ID = new RegExp(`^\\s*\\{\\s*(?:${OTHER}\\s*,\\s*)*${ID}`, 'u');
const TRAILING_ID = new RegExp(`,\\s*${ID}(?:\\s*,\\s*${OTHER})*\\s*\\}\\s*$`, 'u');

/** The SDK's transport, on which a message that is too large in either direction fails only its own call. */
export function limitedTransport(input: Readable, output: Writable): StdioServerTransport {
  const lines = limitRequests((refusal) => transport.send(refusal).catch((error) => transport.onerror?.(error)));
  const transport = new StdioServerTransport(lines, output, { maxBufferSize: LARGEST_REQUEST_BYTES });
  input.on('error', (error) => transport.onerror?.(error));
  input.once('close', () => lines.destroy()).pipe(lines);
  const send = transport.send.bind(transport);
  transport.send = (message) => send(limitReply(message));
  return transport;
}

/**
 * Passes on whole lines, and has one that is too long answered with an error instead. The SDK would close the
 * connection, and with it end every other call.
 */
export function limitRequests(reply: (message: JSONRPCMessage) => void): Transform {
  let pieces: Buffer[] = [];
  let bytes = 0;
  let edges: { head: Buffer; tail: Buffer } | undefined;

  function add(piece: Buffer): void {
    bytes += piece.length;
    if (edges) edges.tail = Buffer.concat([edges.tail, piece]).subarray(-EDGE_BYTES);
    else pieces.push(piece);
    if (edges || bytes <= LARGEST_REQUEST_BYTES) return;
    const tail = Buffer.concat(pieces.slice(-EDGE_BYTES).map((each) => each.subarray(-EDGE_BYTES)));
    edges = { head: Buffer.concat(pieces, EDGE_BYTES), tail: tail.subarray(-EDGE_BYTES) };
    pieces = [];
  }

  function refuse(head: string, tail: string): void {
    const id = (LEADING_ID.exec(head) ?? TRAILING_ID.exec(tail))?.[1];
    const message = `The request is over ${LARGEST_REQUEST_BYTES / 2 ** 20} MB. Pass paths in "files", not contents.`;
    const requestId = id?.startsWith('"') ? id.slice(1, -1) : id && Number(id);
    reply(errorReply(requestId, ProtocolErrorCode.InvalidRequest, message));
  }

  return new Transform({
    transform(chunk: Buffer, _, done) {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf(NEWLINE, start) + 1;
        add(chunk.subarray(start, end || undefined));
        if (end === 0) break;
        if (edges) refuse(String(edges.head), String(edges.tail));
        for (const piece of pieces) this.push(piece);
        pieces = [];
        bytes = 0;
        edges = undefined;
        start = end;
      }
      done();
    },
  });
}

/** The message, or an error in place of a reply that would make the client hang up. */
function limitReply(message: JSONRPCMessage): JSONRPCMessage {
  if ('method' in message || Buffer.byteLength(JSON.stringify(message)) <= LARGEST_REPLY_BYTES) return message;
  const text =
    `The result is over ${LARGEST_REPLY_BYTES / 1e6} MB, which MCP clients do not accept. Nothing is lost: read a ` +
    'session in pages with gemini_info (action "list_sessions"), or a whole answer with: gemini-mcp tasks get';
  return errorReply(message.id, ProtocolErrorCode.InternalError, text);
}

function errorReply(id: RequestId | undefined, code: number, message: string): JSONRPCMessage {
  return { jsonrpc: '2.0', id, error: { code, message } };
}
