import type { Failure } from '../core/failure.ts';
import { count, dollars, duration, oneLine, plural } from '../core/format.ts';
import { isObject } from '../core/json.ts';
import type { Task } from '../tasks/records.ts';
import { pageOf } from './paging.ts';
import type { ToolResult } from './tool.ts';

const ERROR_BYTES = 2000;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(\d[\d.e+-]*)/gi;

/** A task as its caller sees it: a page of the answer, why there is none, or how to wait for it. */
export function resultOf(task: Task, pageSize: number, offset = 0): ToolResult {
  const { id, outcome, status } = task;
  if (!outcome) {
    const doing = task.activity ? ` (${task.activity})` : '';
    const text = `Task ${id} is ${status}${doing}. Call gemini_task with {"action":"get","id":"${id}"} to wait for the answer.`;
    return { text, meta: metaOf(task), task: id };
  }
  if (status !== 'done') return { ...errorResult(outcome.text), meta: metaOf(task), task: id };

  const { text, next } = pageOf(outcome.text, offset, pageSize);
  const isWhole = offset === 0 && next === undefined;
  return {
    text: `${text}\n\n${footerOf(task, isWhole ? [] : [pageNote(id, offset, outcome.text.length, next)])}`,
    structured: outcome.json && isWhole ? structuredOf(text) : undefined,
    meta: { ...metaOf(task), next_offset: next },
    task: id,
  };
}

function pageNote(id: string, offset: number, length: number, next: number | undefined): string {
  const position = `characters ${count(offset)} to ${count(next ?? length)} of ${count(length)}`;
  if (next === undefined) return position;
  return `${position}; for the rest call gemini_task with {"action":"get","id":"${id}","offset":${next}}`;
}

/** Says that the state cannot be saved. It is no part of the stored task, which reaches the disk once that is over. */
export function withFault(task: Task, fault: Failure | undefined): Task {
  const { outcome } = task;
  if (!fault || !outcome) return task;
  return { ...task, outcome: { ...outcome, notes: [...outcome.notes, `not saved: ${fault.explain()}`] } };
}

/** One line with the facts that a reader needs to trust the answer. */
export function footerOf({ outcome, trail }: Task, more: string[] = []): string {
  const facts = [
    outcome?.backend,
    outcome?.model,
    outcome?.session && `session ${outcome.session}`,
    trail.cost !== undefined && `billed, about ${dollars(trail.cost)}`,
    ...(outcome?.notes ?? []),
    ...more,
  ];
  const stated = facts.filter((fact): fact is string => Boolean(fact)).map((fact) => oneLine(fact, 2000));
  return `[${['gemini-mcp', ...stated].join(' · ')}]`;
}

export function metaOf({ id, status, outcome, trail }: Task): Record<string, unknown> {
  const { backend, model, session, notes, data } = outcome ?? {};
  return {
    ...data,
    backend,
    model,
    session,
    task: id,
    status,
    attempts: trail.attempts,
    usage: { ...trail.usage, cost: trail.cost ?? 0 },
    notes,
  };
}

export function statsNote({ usage, attempts }: Task['trail'], ms: number): string {
  const { input, cached, output, thoughts } = usage;
  const tokens = `${count(input)} tokens in (${count(cached)} cached), ${count(output)} out, ${count(thoughts)} thinking`;
  return `${tokens}, ${plural(attempts.length, 'attempt')}, ${duration(ms)}`;
}

/** The middle goes when it is too long, since the end says what to do next. */
export function errorResult(explanation: string): ToolResult {
  const bytes = Buffer.from(explanation);
  if (bytes.length <= ERROR_BYTES) return { text: explanation, isError: true };
  return { text: `${bytes.subarray(0, ERROR_BYTES - 620)} … ${bytes.subarray(-600)}`, isError: true };
}

/** Structured content has to be an object. There is none when parsing would change a number, such as a 64-bit id. */
function structuredOf(json: string): Record<string, unknown> | undefined {
  for (const [, number] of json.matchAll(STRING_OR_NUMBER)) {
    if (!number) continue;
    if (/^\d+$/.test(number) ? String(Number(number)) !== number : Number(number) === Infinity) return undefined;
  }
  const value: unknown = JSON.parse(json);
  return isObject(value) ? value : { result: value };
}
