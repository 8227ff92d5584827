import { isTier } from '../config/models.ts';
import type { Source } from '../core/events.ts';
import { oneLine, plural, someOf } from '../core/format.ts';
import type { Routed } from '../routing/router.ts';
import type { History } from '../sessions/sessions.ts';
import { findMentions } from '../workspace/mentions.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Question } from './question.ts';

/** What the footer must say about how the answer was reached. */
export function routeNotes({ route, model, detours, finish, steps }: Routed, asked: string): string[] {
  const notes = failoverNotes({ route, detours });
  if (isTier(asked) && route.tier !== asked) notes.push(`downgraded from ${asked} to ${route.tier}`);
  if (!route.tier && model !== route.model) notes.push(`Google answered ${route.model} with ${model}`);
  const calls = steps.reduce((sum, step) => sum + step.calls.length, 0);
  if (calls > 0) notes.push(plural(calls, 'tool call'));
  if (finish === 'length') notes.push('CUT OFF at the output limit: the answer is incomplete');
  if (finish === 'budget') notes.push("CUT OFF: today's failover budget was spent before the rest was asked for");
  if (finish === 'unconfirmed') notes.push(`MAY BE CUT OFF: ${route.backend} did not show how the answer ended`);
  if (finish === 'tool_limit') notes.push('INCOMPLETE: the service stopped further tool calls');
  return notes;
}

export function failoverNotes({ route, detours }: Pick<Routed, 'route' | 'detours'>): string[] {
  const left = detours.map(({ backend, model, label }) => `${backend === route.backend ? model : backend} (${label})`);
  return left.length > 0 ? [`failover from ${someOf([...new Set(left)], 4)}`] : [];
}

export function placeNotes({ explore, mentions, prompt }: Question, workspace: Workspace | undefined): string[] {
  if (workspace) return [];
  const wantsFiles = !explore || (mentions !== false && findMentions(prompt).length > 0);
  return wantsFiles ? ['no workspace, so no files were read'] : [];
}

export function historyNotes({ droppedTurns, droppedAttachments }: History): string[] {
  const dropped = [
    ...(droppedTurns > 0 ? [`the oldest ${plural(droppedTurns, 'turn')}`] : []),
    ...(droppedAttachments > 0 ? [`the attachments of ${plural(droppedAttachments, 'earlier turn')}`] : []),
  ];
  return dropped.length > 0 ? [`history shortened to fit: left out ${dropped.join(' and ')}`] : [];
}

export function sourceLines(sources: readonly Source[]): string[] {
  const lines = sources.map(({ title, uri }) => [oneLine(title, 200), uri].filter(Boolean).join(': '));
  return [...new Set(lines)];
}
