import { Failure } from '../../../core/failure.ts';
import { type Draft, draftsIn } from './draft.ts';
import { applyHunks } from './hunks.ts';
import type { Original } from './original.ts';
import { linesOf, type Revised, writeDiff } from './write-diff.ts';

const BOM = '\ufeff';

/**
 * Applies the diff in an answer in memory, and writes it afresh from the result. What is returned therefore has the
 * true line numbers and the file's own line endings. A `Failure` says why it does not apply.
 */
export function checkedDiff(answer: string, read: (name: string) => Original): { diff: string; remarks: string } {
  const { drafts, remarks } = draftsIn(answer);
  const files = new Map<string, { before: string | undefined; after: Revised }>();
  for (const draft of drafts) {
    const { label, text } = read(draft.from ?? draft.to ?? '');
    if (draft.from && draft.to && draft.from !== draft.to) {
      throw new Failure('invalid', `To rename ${label}, delete it and add the new file.`);
    }
    const file = files.get(label) ?? { before: text, after: { text, origins: [...linesOf(text).keys()] } };
    files.set(label, { ...file, after: applied(draft, file.after, label) });
  }
  const changed = [...files].filter(([, { before, after }]) => before !== after.text);
  if (changed.length === 0) throw new Failure('invalid', 'It changes nothing.');
  return { diff: changed.map(([label, { before, after }]) => writeDiff(label, before, after)).join(''), remarks };
}

function applied({ from, to, hunks }: Draft, { text, origins }: Revised, label: string): Revised {
  if ((from === undefined) !== (text === undefined)) {
    throw new Failure('invalid', `${label} ${from ? 'does not exist' : 'already exists'}.`);
  }
  // The model sees neither the mark nor the line endings, so those stay as the file has them.
  const mark = text?.startsWith(BOM) ? BOM : '';
  const body = text?.slice(mark.length) ?? '';
  const ending = /\r?\n/.exec(body)?.[0] ?? '\n';
  const isOpen = body !== '' && !body.endsWith('\n');
  const lines = linesOf(isOpen ? body + ending : body);
  const seen = lines.map((line) => line.replace(/\r?\n$/, ''));

  const result = applyHunks(hunks, seen, label);
  if (to === undefined) {
    if (result.length > 0) throw new Failure('invalid', `It deletes ${label} without removing every line.`);
    return { text: undefined, origins: [] };
  }
  const closed = result.map((line) => (typeof line === 'number' ? lines[line] : line + ending)).join('');
  return {
    text: mark + (isOpen ? closed.replace(/\r?\n$/, '') : closed),
    origins: result.map((line) => (typeof line === 'number' ? origins[line] : undefined)),
  };
}
