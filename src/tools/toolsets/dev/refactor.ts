import { findWorkspace, required } from '../../../consult/place.ts';
import type { Caller, Question } from '../../../consult/question.ts';
import type { Services } from '../../../consult/services.ts';
import { Failure } from '../../../core/failure.ts';
import { fenced, oneLine } from '../../../core/format.ts';
import type { Job, Outcome } from '../../../core/job.ts';
import { selectFiles } from '../../../workspace/select.ts';
import { checkedDiff } from './checked-diff.ts';
import { type Original, originalOf, SNIPPET } from './original.ts';

const AS_DIFF =
  'Give the change as one unified diff in a single ```diff block: `--- a/path` and `+++ b/path` for each file ' +
  '(/dev/null for a new one, which must not be empty), numbered @@ headers, and three lines of context, copied ' +
  'exactly. Where the code repeats, give as much context as tells the places apart.';

const OR_CODE = 'Ask for format "code" instead.';

/** Asks for a diff, and returns it only once it has been applied in memory. */
export async function refactorAsDiff(
  question: Question,
  snippet: string | undefined,
  { services, caller, job }: { services: Services; caller: Caller; job: Job },
): Promise<Outcome> {
  const { files = [] } = question;
  const workspace = files.length > 0 ? required(findWorkspace(question, caller, services.settings)) : undefined;
  const selected = workspace ? (await selectFiles(workspace, files, job.signal)).files : [];
  // A file that no diff could apply to is refused before anything is spent.
  for (const { label, chosen } of selected) if (chosen === 'named') originalOf(label, snippet, workspace);
  // A model writes accents composed, however the disk has them.
  const labels = new Map(selected.map(({ label }) => [label.normalize(), label]));
  const read = (name: string): Original => {
    const original = originalOf(labels.get(name) ?? name, snippet, workspace);
    const ranges = selected.filter(({ label }) => label === original.label).map(({ range }) => range);
    return ranges.every((range) => range !== undefined) ? { ...original, shown: ranges } : original;
  };

  async function attempt(prompt: string) {
    const answer = await services.consult({ ...question, prompt }, caller, job);
    // What is left of a diff that was cut short may well apply, and be half a refactoring.
    if (answer.finish !== 'stop') {
      throw new Failure('output_cap', 'The diff was cut off.', { fix: 'Refactor less at a time.' });
    }
    try {
      return { answer, ...checkedDiff(answer.text, read) };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return { answer, problem: error.message };
    }
  }

  const prompt = `${question.prompt}\n\n${AS_DIFF}${snippet ? ` The snippet's path is \`${SNIPPET}\`.` : ''}`;
  const first = await attempt(prompt);
  let last = first;
  if ('problem' in first) {
    job.log(`The diff does not apply: ${first.problem} Asking once more`);
    const repair = `Your diff did not apply. ${first.problem} Give all of it again, corrected. You wrote:`;
    last = await attempt(`${prompt}\n\n${repair}\n${fenced(first.answer.text)}`);
  }
  if ('problem' in last) {
    throw new Failure('empty', `Gemini's diff did not apply, even after a repair. ${last.problem}`, {
      fix: `${OR_CODE} The answer began: ${oneLine(last.answer.text, 400)}`,
    });
  }
  const { answer, diff, remarks } = last;
  if (services.redact(diff) !== diff) {
    throw new Failure('denied', 'The diff holds one of your keys, and would not apply once that is hidden.', {
      fix: `Take the key out of the code. ${OR_CODE}`,
    });
  }
  const verdict = `the diff was checked to apply${last === first ? '' : ', after one repair'}; nothing was written`;
  return { ...answer, text: `${fenced(diff, 'diff')}\n\n${remarks}`.trimEnd(), notes: [...answer.notes, verdict] };
}
