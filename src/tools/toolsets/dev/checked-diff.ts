import { Failure } from '../../../core/failure.ts';
import { bareLines, linesOf } from '../../../workspace/lines.ts';
import { type Draft, draftsIn } from './draft.ts';
import { applyHunks } from './hunks.ts';
import type { Original } from './original.ts';
import { type Revised, writeDiff } from './write-diff.ts';

const BOM = '\ufeff';
const ENDING = /\r?\n$/;

/**
 * Applies the diff in an answer in memory, and writes it afresh from the result. What is returned therefore has the
 * true line numbers and the file's own line endings. A `Failure` says why it does not apply.
 */
export function checkedDiff(answer: string, read: (name: string) => Original): { diff: string; remarks: string } {
  const { drafts, remarks } = draftsIn(answer);
  // A model that repeats a file's header goes on counting the lines of the original.
  const files = new Map<string, { original: Original; draft: Draft }>();
  const originals = new Map<string, Original>();
  for (const draft of drafts) {
    const name = draft.from ?? draft.to ?? '';
    const original = originals.get(name) ?? read(name);
    originals.set(name, original);
    const { label } = original;
    if (draft.from && draft.to && draft.from !== draft.to) {
      throw new Failure('invalid', `To rename ${label}, delete it and add the new file.`);
    }
    const earlier = files.get(label)?.draft;
    if (!earlier) files.set(label, { original, draft });
    else if (earlier.from && earlier.to && draft.from && draft.to) earlier.hunks.push(...draft.hunks);
    else throw new Failure('invalid', `It adds or deletes ${label}, and has a second part for it.`);
  }
  const diff = [...files.values()].map(({ original, draft }) => {
    const after = applied(draft, original);
    return after.text === original.text ? '' : writeDiff(original.label, original.text, after);
  });
  if (!diff.some(Boolean)) throw new Failure('invalid', 'It changes nothing.');
  return { diff: diff.join(''), remarks };
}

function applied({ from, to, hunks }: Draft, original: Original): Revised {
  const { label, text } = original;
  if ((from === undefined) !== (text === undefined)) {
    throw new Failure('invalid', `${label} ${from ? 'does not exist' : 'already exists'}.`);
  }
  // The model sees neither the mark nor the line endings, so those stay as the file has them.
  const mark = text?.startsWith(BOM) ? BOM : '';
  const body = text?.slice(mark.length) ?? '';
  const lines = [...linesOf(body)];
  const seen = [...bareLines(body)];
  const result = applyHunks(hunks, seen, original);
  if (!(from && to) && lines.length + result.length === 0) {
    throw new Failure('invalid', `A diff cannot add or delete an empty file, such as ${label}.`);
  }
  if (to === undefined) {
    if (result.length > 0) throw new Failure('invalid', `It deletes ${label} without removing every line.`);
    return { text: undefined, origins: [] };
  }
  const endingAt = (at: number) => ENDING.exec(lines[at] ?? '')?.[0];
  const closed = result
    .map(({ at, added }) => (added ?? seen[at]) + (endingAt(at) ?? endingAt(at - 1) ?? '\n'))
    .join('');
  const isOpen = lines.length > 0 && !endingAt(lines.length - 1) && !hunks.some((hunk) => hunk.closes);
  return {
    text: mark + (isOpen ? closed.replace(ENDING, '') : closed),
    origins: result.map(({ at, added }) => (added === undefined ? at : undefined)),
  };
}
