import { CONTEXT_TOKENS } from '../config/models.ts';
import { type Part, textPart } from '../core/content.ts';
import { isIncomplete } from '../core/events.ts';
import { Failure } from '../core/failure.ts';
import { someOf } from '../core/format.ts';
import type { Job } from '../core/job.ts';
import { isUploadName } from '../core/remote.ts';
import type { Request } from '../core/request.ts';
import { estimateTokens } from '../core/tokens.ts';
import type { History } from '../sessions/sessions.ts';
import { missingCitations } from '../workspace/citations.ts';
import { createToolbox } from '../workspace/toolbox.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { answer } from './answer.ts';
import { attach, requireFit } from './attach.ts';
import { historyNotes, placeNotes, routeNotes, sourceLines } from './notes.ts';
import { findWorkspace, required, requireShared } from './place.ts';
import type { Caller, Question } from './question.ts';
import type { Consulted, Services } from './services.ts';

/** The share of the context that a history may fill. The rest is for exploration, the answer and our estimate's error. */
const HISTORY_SHARE = 0.7;

const NO_HISTORY: History = { turns: [], droppedTurns: 0, droppedAttachments: 0 };

/** One question, end to end. */
export async function consult(question: Question, caller: Caller, job: Job, services: Services): Promise<Consulted> {
  const { sessions, settings } = services;
  const { session } = question;
  if (!session) return beginTurn(question, findWorkspace(question, caller, settings), job, services);
  sessions.get(session);
  return sessions.exclusively(session, job, () => {
    if (caller.remote) requireShared(sessions.get(session).visited, settings);
    const place = findWorkspace(question, caller, settings, sessions.get(session).folders);
    return beginTurn(question, place, job, services);
  });
}

/** Only a question that may use an upload, a cache or a store loads the code for them. */
async function beginTurn(question: Question, place: Workspace | Failure, job: Job, services: Services) {
  const { session, cachedContent, stores, boundStores, files } = question;
  const pin = session ? services.sessions.pinOf(session) : undefined;
  const ask = (resolved: Question) => takeTurn(resolved, place, job, services);
  if (!pin && !cachedContent && !stores?.length && !boundStores && !files?.some(isUploadName)) return ask(question);
  return (await import('./remote.ts')).askWithRemote(question, { pin, place, job, services }, ask);
}

async function takeTurn(
  question: Question,
  place: Workspace | Failure,
  job: Job,
  services: Services,
): Promise<Consulted> {
  const { sessions, settings } = services;
  const workspace = place instanceof Failure ? undefined : place;
  const folders = workspace?.roots.map((root) => root.path) ?? [];
  const named = question.model ?? settings.model;
  const model = named === 'auto' ? 'flash' : named;
  const explore = question.explore ?? (workspace ? (named === 'auto' ? 'lite' : 'on') : 'off');
  const tools = explore === 'off' || question.acting ? undefined : createToolbox(required(place));
  const system = services.systemPrompt().text;
  const systemPart: Part = { type: 'text', text: system, label: 'the system prompt' };
  // Before the prompt is searched for `@` references.
  requireFit([systemPart, textPart(question.prompt)]);
  const attached = await attach(question, place, job);
  const parts: Part[] = [
    ...(tools ? [textPart(required(place).describe())] : []),
    ...attached.parts,
    textPart(question.prompt),
  ];
  const room = CONTEXT_TOKENS * HISTORY_SHARE - requireFit([systemPart, ...parts]);
  let history = question.session ? sessions.history(question.session, room) : NO_HISTORY;

  const { thinking, webSearch, schema, cachedContent, stores, codeExecution, output } = question;
  const request: Request = {
    system,
    history: history.turns,
    parts,
    tools,
    steps: [],
    thinking,
    webSearch,
    schema,
    cachedContent,
    stores,
    codeExecution,
    output,
    acting: question.acting && { ...question.acting, ...actingFolders(required(place)) },
  };
  const choice = { model, backend: question.backend, pool: question.pool };
  const scout = explore === 'lite' && tools !== undefined && model !== 'flash-lite' && !cachedContent;

  const changes = request.acting && (await watch(required(place)));
  const routed = await answer(request, choice, scout, services.router, job)
    .catch((error: unknown) => {
      // Tokens are only estimated here, so the service may find too long a history that seemed to fit.
      const isTooLong = Failure.from(error).kind === 'too_large' && history.turns.length > 0 && !request.acting;
      if (!isTooLong || !question.session) throw error;
      const sent = estimateTokens(history.turns.flatMap((turn) => [...turn.question, textPart(turn.answer)]));
      history = sessions.history(question.session, sent / 2);
      return answer({ ...request, history: history.turns }, choice, scout, services.router, job);
    })
    .catch(async (error: unknown) => {
      if (!changes) throw error;
      const { kind, message, fix } = Failure.from(error);
      throw new Failure(kind, `${message}\nThe workspace: ${await changes()}.`, { fix });
    });

  const { backend } = routed.route;
  const incomplete = isIncomplete(routed.finish);
  const turn = {
    prompt: question.prompt,
    attachments: attached.parts,
    answer: incomplete ? `${routed.text}\n\n[This answer was cut off.]` : routed.text,
    backend,
    model: routed.model,
  };
  const session = question.session === false ? undefined : sessions.append(question.session, job.id, folders, turn);

  const sources = sourceLines(routed.sources);
  const missing = workspace && !schema ? await missingCitations(workspace, routed.text) : [];
  const notes = [
    ...routeNotes(routed, model),
    ...routed.notes,
    ...attached.notes,
    ...historyNotes(history),
    ...placeNotes(question, workspace),
    ...(tools?.spent() ? ['exploration stopped at its limit'] : []),
    ...(changes ? [await changes()] : []),
    ...(missing.length > 0 ? [`cited but not found: ${someOf(missing, 10)}`] : []),
    ...(schema && sources.length > 0 ? [`sources: ${someOf(sources, 10)}`] : []),
  ];
  const listed = schema || sources.length === 0 ? '' : `\n\nSources:\n${sources.map((line) => `- ${line}`).join('\n')}`;
  const text = routed.text + listed;
  job.stream?.(listed);
  return {
    text,
    media: routed.media,
    finish: routed.finish,
    sources: routed.sources,
    notes,
    backend,
    model: routed.model,
    session,
    incomplete,
    // Some hosts show nothing else beside structured content, so it would hide what the footer warns of.
    json: schema !== undefined && !incomplete && !attached.leftOut && historyNotes(history).length === 0,
  };
}

function actingFolders({ roots }: Workspace): { cwd: string; includeDirectories: string[] } {
  const [cwd = '', ...includeDirectories] = roots.map((root) => root.path);
  return { cwd, includeDirectories };
}

/** Returns a function that words what has changed in the workspace since now. */
async function watch(workspace: Workspace): Promise<() => Promise<string>> {
  const changed = await (await import('../workspace/changes.ts')).watchChanges(workspace);
  return async () => {
    const files = await changed();
    return files.length > 0 ? `changed ${someOf(files, 30)}` : 'no file changed';
  };
}
