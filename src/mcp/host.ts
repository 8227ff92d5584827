import { fileURLToPath } from 'node:url';
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type InputRequiredResult,
  inputRequired,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Settings } from '../config/settings.ts';
import { isObject } from '../core/json.ts';

/** The protocol generation: up to 2025, or from 2026-07-28. */
export type Era = 'legacy' | 'modern';

/** Most hosts give up on a call after 60 s. */
const DEFAULT_PATIENCE_SECONDS = 45;

/** Hosts that wait longer, by the name they give. */
const PATIENCE_SECONDS = new Map([
  ['claude-code', 240],
  ['gemini-cli-mcp-client', 540],
]);

const ROOTS_TIMEOUT_MS = 3000;

/** What one connection's host has said about itself, in either protocol generation. */
export class Host {
  readonly #server: Server;
  readonly #era: Era;
  #roots: Promise<string[] | undefined> | undefined;

  constructor(server: Server, era: Era) {
    this.#server = server;
    this.#era = era;
    server.setNotificationHandler('notifications/roots/list_changed', () => {
      this.#roots = undefined;
    });
  }

  patienceMs(context: ServerContext, settings: Settings): number {
    const info = envelopeOf(context)?.[CLIENT_INFO_META_KEY] ?? this.#server.getClientVersion();
    const known = isObject(info) ? PATIENCE_SECONDS.get(String(info.name)) : undefined;
    return (settings.foregroundSeconds ?? known ?? DEFAULT_PATIENCE_SECONDS) * 1000;
  }

  /** The host's open folders, or the result that makes a newer host call again with them. Undefined when it fails to say. */
  async roots(context: ServerContext): Promise<string[] | InputRequiredResult | undefined> {
    const capabilities = envelopeOf(context)?.[CLIENT_CAPABILITIES_META_KEY] ?? this.#server.getClientCapabilities();
    if (!isObject(capabilities) || !capabilities.roots) return [];
    if (this.#era === 'legacy') {
      this.#roots ??= this.#server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS }).then(foldersOf, () => {
        this.#roots = undefined;
        return undefined;
      });
      return this.#roots;
    }
    const responses = context.mcpReq.inputResponses;
    return responses
      ? foldersOf(responses.roots)
      : inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
  }
}

export function envelopeOf(context: ServerContext): Record<string, unknown> | undefined {
  return context.mcpReq.envelope;
}

function foldersOf(result: unknown): string[] {
  const roots: unknown[] = isObject(result) && Array.isArray(result.roots) ? result.roots : [];
  return roots.flatMap((root) => {
    try {
      return isObject(root) ? fileURLToPath(String(root.uri)) : [];
    } catch {
      // Another scheme, or a folder on another machine.
      return [];
    }
  });
}
