import { Failure } from '../../../core/failure.ts';
import { someOf } from '../../../core/format.ts';
import type { Hunk } from './draft.ts';
import type { Original } from './original.ts';

/**
 * The index of the line at which each hunk starts. Models miscount, and code that is being refactored repeats itself,
 * so the nearest fit is not good enough. A hunk must fit where it says, or in one place, or have one place left by the
 * order of the hunks.
 */
export function placeHunks(
  hunks: readonly Hunk[],
  lines: readonly string[],
  { label, shown = [] }: Original,
): { hunk: Hunk; at: number }[] {
  const search = createSearch(lines);
  const choices = hunks.map(({ start, lines: rows }) => {
    const old = rows.filter((row) => row[0] !== '+').map((row) => row.slice(1));
    if (lines.length === 0 && old.length === 0) return [0];
    if (old.length === 0) throw new Failure('invalid', `The hunk at line ${start} of ${label} has no context.`);
    const isShown = (at: number) => shown.some((range) => range.start <= at + old.length && at < range.end);
    const fits = search(old);
    if (fits.length === 0) throw new Failure('invalid', `The hunk at line ${start} does not match ${label}.`);
    const claimed = start - 1;
    // The lines of an excerpt may have been counted from its top, so a number outside it settles nothing.
    const fitsExcerpt = fits.some(isShown);
    if (fits.includes(claimed) && (!fitsExcerpt || isShown(claimed))) return [claimed];
    return fitsExcerpt ? fits.filter((at) => isShown(at) || at === claimed) : fits;
  });

  const earliest = inOrder(choices, (fits, before = -1) => fits.find((at) => at > before));
  const latest = inOrder(choices.toReversed(), (fits, after = lines.length) => fits.findLast((at) => at < after));
  const doubts: string[] = [];
  const placed = hunks.map((hunk, index) => {
    const fits = choices[index] ?? [];
    const at = fits.length === 1 ? fits[0] : earliest[index] === latest.at(-1 - index) ? earliest[index] : undefined;
    if (at === undefined) {
      const numbers = fits.slice(0, 6).map((each) => each + 1);
      doubts.push(`the one at line ${hunk.start} fits at ${numbers.join(', ')}${fits.length > 6 ? ' and more' : ''}`);
    }
    return { hunk, at: at ?? 0 };
  });
  if (doubts.length === 0) return placed;
  throw new Failure('invalid', `Hunks of ${label} need their exact line, or more context: ${someOf(doubts, 20)}.`);
}

/** One choice after another, or nothing if they cannot all be in order. */
function inOrder(choices: number[][], pick: (fits: number[], previous?: number) => number | undefined): number[] {
  const picked: number[] = [];
  for (const fits of choices) {
    const at = pick(fits, picked.at(-1));
    if (at === undefined) return [];
    picked.push(at);
  }
  return picked;
}

/** Finds everywhere that a run of lines stands, by way of its rarest line. */
function createSearch(lines: readonly string[]): (run: string[]) => number[] {
  const places = new Map<string, number[]>();
  for (const [at, line] of lines.entries()) places.get(line)?.push(at) ?? places.set(line, [at]);
  const found = new Map<string, number[]>();
  return (run) => {
    const key = run.join('\n');
    const known = found.get(key);
    if (known) return known;
    const rarest = run
      .map((line, offset) => ({ offset, all: places.get(line) ?? [] }))
      .reduce((best, each) => (each.all.length < best.all.length ? each : best));
    const fits = rarest.all
      .map((at) => at - rarest.offset)
      .filter((at) => run.every((line, offset) => lines[at + offset] === line));
    found.set(key, fits);
    return fits;
  };
}
