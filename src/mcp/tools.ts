import {
  type Tool as ListedTool,
  ProtocolError,
  ProtocolErrorCode,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { hostProject } from '../config/settings.ts';
import { oneLine } from '../core/format.ts';
import type { TraceParent } from '../telemetry/tracing.ts';
import { callTool } from '../tools/call.ts';
import { enabledTools, listingOf } from '../tools/catalog.ts';
import type { Tool } from '../tools/tool.ts';
import type { Endpoint } from './endpoint.ts';
import { type Era, Host } from './host.ts';
import { startProgress } from './progress.ts';
import { handleOf, takesTasks } from './tasks.ts';
import { toWire } from './wire.ts';

/** The revision that introduced resource links. Older clients reject a result that has one. */
const LINKS_SINCE = '2025-06-18';

export function serveTools(server: Server, endpoint: Endpoint, era: Era): void {
  const { settings, remote, policy } = endpoint;
  const host = new Host(server, era);
  let enabled: Promise<Tool[]> | undefined;
  const tools = () => {
    enabled ??= policy ? Promise.resolve(policy.tools) : enabledTools(settings);
    return enabled;
  };

  server.setRequestHandler('tools/list', async () => ({
    tools: (await tools()).map((tool) => listingOf(tool, settings) as ListedTool),
  }));

  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const tool = (await tools()).find(({ name }) => name === params.name);
    if (!tool) {
      const fix = policy?.refusal ?? 'GEMINI_MCP_TOOLSETS switches on further tools.';
      const message = `Unknown tool "${oneLine(params.name, 64)}". ${fix}`;
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
    }
    const isConfigured = settings.taskCwd || hostProject(settings);
    const roots = remote || isConfigured || !('cwd' in tool.parameters) ? [] : await host.roots(context);
    if (roots && !Array.isArray(roots)) return roots;

    const progress = startProgress(context);
    try {
      const services = await endpoint.services();
      const result = await (policy?.call ?? callTool)(tool, params.arguments ?? {}, {
        services,
        caller: { folders: roots && (remote || roots.length > 0) ? roots : [process.cwd()], remote, guessed: !roots },
        signal: context.mcpReq.signal,
        patienceMs: host.patienceMs(context, settings),
        progress: progress?.report,
        trace: traceOf(context),
      });
      const isUnfinished = 'work' in tool && ['queued', 'running'].includes(String(result.meta?.status));
      if (isUnfinished && result.task && takesTasks(context))
        return handleOf(services.tasks.get(result.task), settings);
      return toWire(result, (server.getNegotiatedProtocolVersion() ?? '') >= LINKS_SINCE);
    } finally {
      progress?.stop();
    }
  });
}

function traceOf({ mcpReq: { _meta }, http }: ServerContext): TraceParent {
  if (_meta?.traceparent) return { traceparent: _meta.traceparent, tracestate: _meta.tracestate };
  return { traceparent: http?.req?.headers.get('traceparent'), tracestate: http?.req?.headers.get('tracestate') };
}
