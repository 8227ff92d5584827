import type { Socket } from 'node:net';
import type { BridgeRules } from '../config/bridge.ts';
import { duration } from '../core/format.ts';
import { callTool } from '../tools/call.ts';
import { enabledTools } from '../tools/catalog.ts';
import type { Endpoint, ToolPolicy } from './endpoint.ts';
import { serveOnStreams } from './stdio.ts';

const ORCHESTRATOR = 'gemini_review';

/** Returns what serves one connection to the automation bridge: the ordinary server, under the bridge's rules. */
export async function createBridge(endpoint: Endpoint, rules: BridgeRules): Promise<(socket: Socket) => void> {
  const bridged = { ...endpoint, policy: await policyOf(endpoint, rules) };
  return (socket) => void serveOnStreams(bridged, socket, socket).then(() => socket.destroy());
}

async function policyOf({ settings, log }: Endpoint, rules: BridgeRules): Promise<ToolPolicy> {
  const { allowedTools, allowOrchestrator, requestTimeoutMs } = rules;
  const enabled = await enabledTools({ ...settings, toolsets: [...settings.toolsets, 'review'] });
  const tools = enabled.filter(({ name }) => (name === ORCHESTRATOR ? allowOrchestrator : allowedTools.includes(name)));
  for (const name of allowedTools.filter((allowed) => !tools.some((tool) => tool.name === allowed))) {
    const why = name === ORCHESTRATOR ? 'allowOrchestrator is off' : 'no toolset that is switched on has it';
    log.warn(`The bridge does not offer ${name}: ${why}.`);
  }
  return {
    tools,
    refusal: 'The bridge offers only what geminiMcp.modelBridge.allowedTools and allowOrchestrator allow.',
    async call(tool, raw, call) {
      const late = AbortSignal.timeout(requestTimeoutMs);
      const signal = AbortSignal.any([call.signal, late]);
      // Never handed off as a task id, which would let the work outlive the limit.
      const result = await callTool(tool, raw, { ...call, signal, patienceMs: Number.POSITIVE_INFINITY });
      if (!late.aborted || !result.isError) return result;
      const fix = 'To allow longer, raise geminiMcp.modelBridge.requestTimeoutMs.';
      return { ...result, text: `No answer within ${duration(requestTimeoutMs)}, so the call was cancelled.\n${fix}` };
    },
  };
}
