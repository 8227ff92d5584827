import { type JSONRPCMessage, ProtocolErrorCode, type RequestId, serializeMessage } from '@modelcontextprotocol/server';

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

/** Takes chunks and passes on whole lines. One that is too long is answered with an error instead. */
export function readLines(
  receive: (line: string) => void,
  reply: (message: JSONRPCMessage) => void,
): (chunk: Buffer) => void {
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

  return (chunk) => {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1;
      add(chunk.subarray(start, end || undefined));
      if (end === 0) return;
      if (edges) refuse(String(edges.head), String(edges.tail));
      else receive(Buffer.concat(pieces).toString());
      pieces = [];
      bytes = 0;
      edges = undefined;
      start = end;
    }
  };
}

/** The message as it is sent, or an error in place of a reply that would make the client hang up. */
export function lineOf(message: JSONRPCMessage): string {
  const line = serializeMessage(message);
  if ('method' in message || Buffer.byteLength(line) <= LARGEST_REPLY_BYTES) return line;
  const text =
    `The result is over ${LARGEST_REPLY_BYTES / 1e6} MB, which MCP clients do not accept. Nothing is lost: read a ` +
    'session in pages with gemini_info (action "list_sessions"), or a whole answer with: gemini-mcp tasks get';
  return serializeMessage(errorReply(message.id, ProtocolErrorCode.InternalError, text));
}

function errorReply(id: RequestId | undefined, code: number, message: string): JSONRPCMessage {
  return { jsonrpc: '2.0', id, error: { code, message } };
}
