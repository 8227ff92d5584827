import { Failure } from '../../../core/failure.ts';
import type { Hunk } from './draft.ts';

/** The index of a line that stays, or the text of a new one. */
type Line = number | string;

/** What takes the place of the lines from `from` up to `to`. */
interface Edit {
  from: number;
  to: number;
  lines: Line[];
}

/** The `diff` package is not used for this: given hunks that overlap or are out of order, it repeats lines. */
export function applyHunks(hunks: readonly Hunk[], lines: readonly string[], label: string): Line[] {
  const result: Line[] = [];
  let at = 0;
  const keepUpTo = (end: number) => {
    while (at < end) result.push(at++);
  };
  const edits = placeAll(hunks, lines, label).sort((a, b) => a.from - b.from);
  for (const [index, edit] of edits.entries()) {
    if (edit.from < at || edit.from === edits[index - 1]?.from) {
      throw new Failure('invalid', `Two hunks change line ${edit.from + 1} of ${label}.`);
    }
    keepUpTo(edit.from);
    for (const line of edit.lines) result.push(line);
    at = edit.to;
  }
  keepUpTo(lines.length);
  return result;
}

/** A hunk goes where it says, if it fits there. Otherwise it goes to the nearest fit that follows the hunk before. */
function placeAll(hunks: readonly Hunk[], lines: readonly string[], label: string): Edit[] {
  const edits: Edit[] = [];
  let drift = 0;
  for (const { start, lines: rows } of hunks) {
    const old = rows.filter((row) => row[0] !== '+').map((row) => row.slice(1));
    if (old.length === 0 && lines.length > 0) {
      throw new Failure('invalid', `The hunk at line ${start} of ${label} has no context.`);
    }
    const fits = (at: number) => at >= 0 && old.every((line, offset) => lines[at + offset] === line);
    const first = rows.findIndex((row) => row[0] !== ' ');
    const claimed = Math.max(0, Math.min(start - 1, lines.length));
    const guess = Math.max(0, Math.min(claimed + drift, lines.length));
    const earliest = (edits.at(-1)?.to ?? 0) - Math.max(0, first);
    const at = fits(guess) ? guess : nearest(guess, earliest, lines.length, fits);
    if (at === undefined) {
      const problem = lines.some((_, index) => fits(index)) ? 'is out of order in' : 'does not match';
      throw new Failure('invalid', `The hunk at line ${start} ${problem} ${label}.`);
    }
    drift = at - claimed;
    if (first >= 0) edits.push(editOf(rows.slice(first, rows.findLastIndex((row) => row[0] !== ' ') + 1), at + first));
  }
  return edits;
}

function nearest(guess: number, least: number, most: number, fits: (at: number) => boolean): number | undefined {
  for (let distance = 1; guess + distance <= most || guess - distance >= least; distance++) {
    for (const at of [guess + distance, guess - distance]) if (at >= least && fits(at)) return at;
  }
  return undefined;
}

function editOf(rows: readonly string[], from: number): Edit {
  const edit: Edit = { from, to: from, lines: [] };
  for (const row of rows) {
    if (row[0] === '+') edit.lines.push(row.slice(1));
    else if (row[0] === '-') edit.to++;
    else edit.lines.push(edit.to++);
  }
  return edit;
}
