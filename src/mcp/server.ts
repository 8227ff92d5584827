import { Server } from '@modelcontextprotocol/server';
import { VERSION } from '../config/version.ts';
import type { Endpoint } from './endpoint.ts';
import type { Era } from './host.ts';
import { servePrompts } from './prompts.ts';
import { serveResources } from './resources.ts';
import { serveTasks } from './tasks.ts';
import { serveTools } from './tools.ts';

type Handler = Parameters<Server['_wrapHandler']>[1];

/** The SDK's low-level server: the tool layer checks arguments and words errors itself, for every interface. */
class ToolServer extends Server {
  /** A call is still parsed once. The SDK would parse it again, and then the result that `toWire` has just typed. */
  protected override _wrapHandler(method: string, handler: Handler): Handler {
    return method === 'tools/call' ? handler : super._wrapHandler(method, handler);
  }
}

/** A server for one connection, or over HTTP for one request. Everything that lasts is in the endpoint. */
export function createServer(endpoint: Endpoint, era: Era): Server {
  const server = new ToolServer({ name: 'gemini-mcp', version: VERSION });
  server.registerCapabilities({ tools: {}, resources: {} });
  serveTools(server, endpoint, era);
  serveResources(server, endpoint);
  servePrompts(server, endpoint);
  if (era === 'modern') serveTasks(server, endpoint);
  return server;
}
