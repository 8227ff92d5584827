// The entry of the thread that schema.ts starts.
import { createContext, Script } from 'node:vm';
import { parentPort } from 'node:worker_threads';
import { Ajv, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { messageOf } from '../core/failure.ts';
import { oneLine } from '../core/format.ts';
import { isTooDeep, MAX_DEPTH } from '../core/nesting.ts';

/** `schema` is JSON. Without an answer, only the schema is examined. */
export interface Check {
  schema: string;
  answer?: string;
}

/** A `problem` is the answer's, and a `fault` the schema's. */
export type Checked = { json: string } | { problem: string };
export type Verdict = Checked | { fault: string; fix?: string };

/** An ordinary check takes a few milliseconds. */
const MAX_CHECK_MS = 2000;
const OPTIONS = {
  strict: false,
  allErrors: true,
  validateFormats: false,
  logger: false,
  validateSchema: false,
  // Otherwise the code grows by the size of a definition times its uses.
  inlineRefs: false,
  ownProperties: true,
  // In binary, 19.99 is not quite a multiple of 0.01.
  multipleOfPrecision: 8,
  // Optimising takes longer than it saves on one answer.
  code: { optimize: false, regExp: Object.assign(patternOf, { code: 'patternOf' }) },
} as const;

const CALL = new Script('work()');
const scope = createContext({});
/** Kept, since each compiles its draft's own schema first. No user's schema is added to them, so none meets another. */
const drafts = new Map<typeof Ajv | typeof Ajv2020, Ajv | Ajv2020>();
let last: { schema: string; ajv: Ajv | Ajv2020; validate: ValidateFunction } | undefined;

parentPort?.on('message', (check: Check) => parentPort?.postMessage(judge(check)));

function judge({ schema, answer }: Check): Verdict {
  try {
    if (last?.schema !== schema) last = { schema, ...compile(JSON.parse(schema)) };
  } catch (error) {
    return { fault: `is not a valid JSON Schema: ${oneLine(messageOf(error), 400)}` };
  }
  const { ajv, validate } = last;
  // An empty object shows most endless schemas before an answer has been paid for.
  const json = unfenced(answer ?? '{}');
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    return { problem: `it is not JSON (${oneLine(messageOf(error), 120)})` };
  }
  if (isTooDeep(value)) return { problem: `it is nested more than ${MAX_DEPTH} levels deep` };
  try {
    if (interruptible(() => validate(value))) return { json };
  } catch (error) {
    const fault =
      error instanceof RangeError
        ? 'refers to itself without end.'
        : `took over ${MAX_CHECK_MS / 1000} s to check: a pattern backtracks, or its references multiply.`;
    return { fault, fix: `Simplify it.${answer ? ` The answer, unchecked, began: ${oneLine(json, 600)}` : ''}` };
  }
  return { problem: oneLine(ajv.errorsText(validate.errors?.slice(0, 10), { dataVar: 'answer' }), 600) };
}

function compile({ $schema, $async: _, ...body }: Record<string, unknown>) {
  const Draft = typeof $schema === 'string' && /draft-0\d/.test($schema) ? Ajv : Ajv2020;
  const draft = drafts.get(Draft) ?? new Draft(OPTIONS);
  drafts.set(Draft, draft);
  draft.validateSchema(body, true);
  const keys = Object.keys(body);
  if (keys.some((key) => !draft.RULES.keywords[key]) && !keys.some((key) => draft.getKeyword(key))) {
    throw new Error('it has no keyword such as "type" or "properties" at its top, so any answer would pass');
  }
  const ajv = new Draft(OPTIONS);
  return { ajv, validate: ajv.compile(body) };
}

/** JSON Schema asks for Unicode mode, which refuses patterns that people do write, such as `[\w-.]`. */
function patternOf(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags);
  } catch {
    return new RegExp(source);
  }
}

function unfenced(answer: string): string {
  const text = answer.trim();
  return text.startsWith('```') && text.endsWith('```') ? text.slice(text.indexOf('\n') + 1, -3).trim() : text;
}

/** Only a script's timeout can stop a regular expression that is running. It is used for that, not as a sandbox. */
function interruptible(work: () => unknown): unknown {
  scope.work = work;
  try {
    return CALL.runInContext(scope, { timeout: MAX_CHECK_MS });
  } finally {
    scope.work = undefined;
  }
}
