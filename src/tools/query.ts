import * as z from 'zod';
import { hasToolset } from '../config/settings.ts';
import { EXPLORE_MODES, type Question } from '../consult/question.ts';
import { Failure } from '../core/failure.ts';
import {
  allows,
  commonFields,
  diffParameter,
  filesParameter,
  modelParameters,
  permissionGate,
  permissionNeeded,
  placeParameters,
  taskParameters,
  toolsetGate,
} from './parameters.ts';
import { taskTool } from './tool.ts';

const parameters = {
  prompt: z.string().describe('The question. @path attaches that file'),
  files: filesParameter,
  diff: diffParameter,
  ...placeParameters,
  ...modelParameters,
  explore: z
    .enum(EXPLORE_MODES)
    .optional()
    .describe('Let Gemini read and search the workspace (default on); lite is cheaper'),
  session: z.string().optional().describe('Id from an earlier answer, to follow up'),
  web_search: z.boolean().optional(),
  response_schema: z.looseObject({}).optional().describe('JSON Schema that the answer must match'),
  ...taskParameters,
  approval_mode: z
    .enum(['default', 'plan', 'auto_edit', 'yolo'])
    .optional()
    .describe('auto_edit lets Gemini edit files; yolo also run commands'),
  yolo: z.boolean().optional().describe('Same as approval_mode yolo'),
  sandbox: z.boolean().optional().describe("Act inside the Gemini CLI's sandbox"),
  extra_args: z.array(z.string()).optional().describe('More arguments for the Gemini CLI'),
  env: z.object({}).catchall(z.string()).optional().describe('More variables for the Gemini CLI'),
  cached_content: z.string().optional().describe('A cache from gemini_caches'),
  stores: z
    .array(z.string())
    .optional()
    .describe('File Search stores to consult; default: those bound to the workspace; [] for none'),
};

export const query = taskTool({
  name: 'gemini_query',
  description:
    'Ask Google Gemini: a second opinion, a review, or a question about more code than fits your context. ' +
    'Pass paths, not contents; Gemini can also explore the workspace itself.',
  parameters,
  gates: {
    approval_mode: {
      isListed: (settings) => allows(settings, 'edit'),
      needs(mode, settings) {
        if (mode === 'yolo') return permissionNeeded(settings, 'shell');
        return mode === 'auto_edit' ? permissionNeeded(settings, 'edit') : undefined;
      },
    },
    yolo: permissionGate('shell'),
    sandbox: permissionGate('edit'),
    extra_args: permissionGate('raw_args'),
    env: permissionGate('raw_args'),
    cached_content: toolsetGate('caches'),
    stores: toolsetGate('stores'),
  },
  effect: (settings) => (settings.allow.length > 0 ? 'changes' : 'reads'),
  title: (args) => args.prompt,
  work(args, { services, caller, job }) {
    const { prompt, files, diff, explore, session, stores } = args;
    if (!prompt.trim()) throw new Failure('invalid', 'The prompt is empty.');
    const question: Question = {
      prompt,
      files,
      diff,
      explore,
      stores,
      session: session || undefined,
      webSearch: args.web_search,
      schema: args.response_schema,
      cachedContent: args.cached_content,
      boundStores: hasToolset(services.settings, 'stores'),
      acting: actingOf(args),
      ...commonFields(args),
    };
    return services.consult(question, caller, job);
  },
});

function actingOf(args: z.output<z.ZodObject<typeof parameters>>): Question['acting'] {
  const { approval_mode: mode, yolo, sandbox = false, extra_args: extraArgs = [], env = {} } = args;
  if (yolo && mode && mode !== 'yolo') throw new Failure('invalid', `yolo contradicts approval_mode "${mode}".`);
  const approval = yolo ? 'yolo' : mode === 'auto_edit' || mode === 'yolo' ? mode : 'default';
  const isPlain = approval === 'default' && !sandbox && extraArgs.length === 0 && Object.keys(env).length === 0;
  return isPlain ? undefined : { approval, sandbox, extraArgs, env };
}
