import { textPart } from '../core/content.ts';
import { isIncomplete } from '../core/events.ts';
import { Failure } from '../core/failure.ts';
import { oneLine } from '../core/format.ts';
import type { Job } from '../core/job.ts';
import type { Request } from '../core/request.ts';
import type { Choice } from '../routing/plan.ts';
import type { Routed, Router } from '../routing/router.ts';

const SCOUTING =
  'Do not answer this question yet. Use the tools to read everything that someone would need to answer it, then reply "done".';

/** Asks the router as many times as the question needs: to scout, to answer, and to repair. */
export async function answer(
  request: Request,
  choice: Choice,
  scout: boolean,
  router: Router,
  job: Job,
): Promise<Routed & { notes: string[] }> {
  const check = request.schema && (await (await import('./schema.ts')).createChecker(request.schema, job.signal));
  const scouted = scout ? await scoutFor(request, choice, router, job) : { request, notes: [] };
  const { notes } = scouted;
  const first = await router.run(scouted.request, choice, job);
  if (!check) return { ...first, notes };

  const checked = await check(first.text);
  if ('json' in checked) return { ...first, text: checked.json, notes };
  // A repair would close the brackets, and pass off what is left as the whole.
  if (isIncomplete(first.finish)) {
    const fix = `Ask for less at a time, or lower thinking. The answer began: ${oneLine(first.text, 600)}`;
    throw new Failure('output_cap', 'The answer was cut off before its JSON was complete.', { fix });
  }
  job.log(`The answer does not match the schema: ${checked.problem}. Asking once more`);
  job.stream?.(null);
  const repair: Request = {
    ...request,
    history: [...request.history, { question: [...request.parts], answer: first.text }],
    parts: [textPart(`That answer does not match the schema: ${checked.problem}. Reply with the corrected JSON only.`)],
    // Only the wording is redone: nothing is read, searched for or changed a second time.
    tools: undefined,
    webSearch: false,
    acting: undefined,
  };
  const second = await router.run(repair, choice, job);
  const rechecked = await check(second.text);
  if ('problem' in rechecked) {
    const fix = `Simplify the schema, or try model "pro". The answer began: ${oneLine(second.text, 600)}`;
    throw new Failure('empty', `The answer did not match response_schema, even after a repair: ${rechecked.problem}.`, {
      fix,
    });
  }
  const detours = [...first.detours, ...second.detours];
  return { ...second, text: rechecked.json, sources: first.sources, detours, notes: [...notes, 'JSON repaired once'] };
}

/** Lets the cheapest tier do the reading, and hands what it read to the model that answers. */
async function scoutFor(
  request: Request,
  choice: Choice,
  router: Router,
  job: Job,
): Promise<{ request: Request; notes: string[] }> {
  const parts = [...request.parts, textPart(SCOUTING)];
  const scouting = { ...request, parts, thinking: undefined, schema: undefined, webSearch: false };
  try {
    const { steps, route, model } = await router.run(
      scouting,
      { ...choice, model: 'flash-lite' },
      { ...job, stream: undefined },
    );
    // With nothing read, the answering model keeps the tools rather than guess.
    if (steps.length === 0) return { request, notes: [] };
    return { request: { ...request, tools: undefined, steps }, notes: [`explored by ${route.backend} ${model}`] };
  } catch (error) {
    if (Failure.from(error).kind !== 'no_route') throw error;
    return { request, notes: ['flash-lite was not available to explore'] };
  }
}
