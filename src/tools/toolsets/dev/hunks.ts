import { Failure } from '../../../core/failure.ts';
import type { Hunk } from './draft.ts';
import type { Original } from './original.ts';
import { placeHunks } from './place-hunks.ts';

/** The line of the original with this index, or a new one in its place or beside it. */
interface Line {
  at: number;
  added?: string;
}

/** What takes the place of the lines from `from` up to `to`. */
interface Edit {
  from: number;
  to: number;
  lines: Line[];
}

/** The `diff` package is not used for this: given hunks that overlap or are out of order, it repeats lines. */
export function applyHunks(hunks: readonly Hunk[], lines: readonly string[], original: Original): Line[] {
  const changing = hunks.filter((hunk) => hunk.lines.some(isChange));
  const edits = placeHunks(changing, lines, original).map(({ hunk, at }) => editOf(hunk.lines, at));
  edits.sort((a, b) => a.from - b.from);
  const result: Line[] = [];
  let next = 0;
  const keepUpTo = (end: number) => {
    while (next < end) result.push({ at: next++ });
  };
  for (const [index, edit] of edits.entries()) {
    if (edit.from < next || edit.from === edits[index - 1]?.from) {
      throw new Failure('invalid', `Two hunks change line ${edit.from + 1} of ${original.label}.`);
    }
    keepUpTo(edit.from);
    for (const line of edit.lines) result.push(line);
    next = edit.to;
  }
  keepUpTo(lines.length);
  return result;
}

/** Without the context around it, which hunks may share. */
function editOf(rows: readonly string[], at: number): Edit {
  const first = rows.findIndex(isChange);
  const edit: Edit = { from: at + first, to: at + first, lines: [] };
  for (const row of rows.slice(first, rows.findLastIndex(isChange) + 1)) {
    if (row[0] === '+') edit.lines.push({ at: Math.max(0, edit.to - 1), added: row.slice(1) });
    else if (row[0] === '-') edit.to++;
    else edit.lines.push({ at: edit.to++ });
  }
  return edit;
}

function isChange(row: string): boolean {
  return row[0] !== ' ';
}
