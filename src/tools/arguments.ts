import * as z from 'zod';
import type { Settings } from '../config/settings.ts';
import { Failure } from '../core/failure.ts';
import { count, oneLine, someOf } from '../core/format.ts';
import { isObject } from '../core/json.ts';
import { isTooDeep, MAX_DEPTH } from '../core/nesting.ts';
import type { Tool } from './tool.ts';

export interface InputSchema {
  type: 'object';
  properties: Record<string, Record<string, unknown>>;
  required?: string[];
  [keyword: string]: unknown;
}

const MAX_LIST_ENTRIES = 20_000;
/** Compiling a schema holds up every other check, for longer the larger it is. */
const MAX_OBJECT_CHARACTERS = 200_000;

const objects = new WeakMap<Tool, z.ZodObject>();

function objectOf(tool: Tool): z.ZodObject {
  const object = objects.get(tool) ?? z.object(tool.parameters);
  objects.set(tool, object);
  return object;
}

/** The flat JSON Schema of a tool, without the parameters that are switched off. */
export function inputSchemaOf(tool: Tool, settings?: Settings): InputSchema {
  const { properties = {}, required } = z.toJSONSchema(objectOf(tool), { io: 'input' });
  const listed = Object.entries(properties).flatMap(([name, property]): [string, Record<string, unknown>][] => {
    if (typeof property !== 'object' || (settings && !isListed(tool, name, settings))) return [];
    // An empty `properties` makes some hosts treat an open object as one that must be empty.
    return [[name, property.type === 'object' ? { type: 'object', description: property.description } : property]];
  });
  return { type: 'object', properties: Object.fromEntries(listed), required, additionalProperties: false };
}

/** Checks a call's arguments. An unknown one is an error: ignoring it would answer a question that was not asked. */
export function parseArguments(tool: Tool, raw: Record<string, unknown>, settings: Settings): Record<string, unknown> {
  const unknown = Object.keys(raw).filter((name) => !Object.hasOwn(tool.parameters, name));
  if (unknown.length > 0) {
    const known = Object.keys(tool.parameters).filter((name) => isListed(tool, name, settings));
    const names = someOf(
      unknown.map((name) => `"${oneLine(name, 40)}"`),
      5,
    );
    throw new Failure('invalid', `${tool.name} has no argument ${names}.`, { fix: `It takes: ${known.join(', ')}.` });
  }
  // Some models send null for every parameter that they do not use.
  const given = Object.entries(raw).filter(([, value]) => value !== null && value !== undefined);
  for (const [name, value] of given) {
    requireBounded(name, value);
    const needs = tool.gates?.[name]?.needs(value, settings);
    if (!needs) continue;
    const used = typeof value === 'string' ? `${name} "${oneLine(value, 40)}"` : name;
    throw new Failure('denied', `${used} is not switched on.`, { fix: `To allow it, the user must ${needs}.` });
  }
  const parsed = objectOf(tool).safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, 5).map((issue) => `${issue.path.join('.')}: ${issue.message}`);
  throw new Failure('invalid', `Bad arguments for ${tool.name}. ${issues.join('; ')}.`);
}

/** Before the shape is checked, which would note a fault for each of a million entries. */
function requireBounded(name: string, value: unknown): void {
  if (Array.isArray(value) && value.length > MAX_LIST_ENTRIES) {
    const size = `${name} has ${count(value.length)} entries; the limit is ${count(MAX_LIST_ENTRIES)}.`;
    throw new Failure('too_large', size, { fix: "Name folders or globs instead, or put a batch's items in a file." });
  }
  if (isTooDeep(value)) throw new Failure('too_large', `${name} is nested more than ${MAX_DEPTH} levels deep.`);
  if (isObject(value) && JSON.stringify(value).length > MAX_OBJECT_CHARACTERS) {
    throw new Failure('too_large', `${name} is over ${count(MAX_OBJECT_CHARACTERS)} characters of JSON.`);
  }
}

function isListed(tool: Tool, name: string, settings: Settings): boolean {
  return tool.gates?.[name]?.isListed(settings) ?? true;
}
