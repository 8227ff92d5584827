import { diffArrays, FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk } from 'diff';
import { linesOf } from '../../../workspace/lines.ts';

export interface Revised {
  /** Undefined when there is no such file. */
  text: string | undefined;
  /** For each line, the index that it had in the original, unless it is new. */
  origins: (number | undefined)[];
}

const CONTEXT = 3;
/** Comparing takes time by the square of the changes, so a block with more is shown as replaced whole. */
const MOST_COMPARED_CHANGES = 400;

/** One file's unified diff. The origins say which lines stayed, so only the blocks between those are compared. */
export function writeDiff(label: string, before: string | undefined, after: Revised): string {
  // The tab tells `patch` where a name with spaces ends.
  const nameOf = (side: string, text: string | undefined) =>
    text === undefined ? '/dev/null' : `${side}/${label}${label.includes(' ') ? '\t' : ''}`;
  const names = { oldFileName: nameOf('a', before), newFileName: nameOf('b', after.text) };
  const hunks = hunksOf([...rowsOf([...linesOf(before ?? '')], [...linesOf(after.text ?? '')], after.origins)]);
  return formatPatch({ ...names, oldHeader: undefined, newHeader: undefined, hunks }, FILE_HEADERS_ONLY);
}

/** Every line of both versions, behind its sign. */
function* rowsOf(old: string[], now: string[], origins: Revised['origins']): Generator<string> {
  let [oldAt, newAt] = [0, 0];
  for (const [at, line] of now.entries()) {
    const origin = origins[at];
    // A line that stayed may have gained or lost the file's mark, or its ending.
    if (origin === undefined || old[origin] !== line) continue;
    if (oldAt < origin || newAt < at) yield* compare(old.slice(oldAt, origin), now.slice(newAt, at));
    yield ` ${line}`;
    [oldAt, newAt] = [origin + 1, at + 1];
  }
  yield* compare(old.slice(oldAt), now.slice(newAt));
}

/** Models often remove a whole block and add most of it again. */
function compare(old: string[], now: string[]): string[] {
  const changes = diffArrays(old, now, { maxEditLength: MOST_COMPARED_CHANGES }) ?? [
    { value: old, added: false, removed: true },
    { value: now, added: true, removed: false },
  ];
  return changes.flatMap(({ value, added, removed }) =>
    value.map((line) => (added ? '+' : removed ? '-' : ' ') + line),
  );
}

function hunksOf(rows: string[]): StructuredPatchHunk[] {
  const hunks: StructuredPatchHunk[] = [];
  let hunk: StructuredPatchHunk | undefined;
  let [oldStart, newStart] = [1, 1];
  for (const [at, row] of rows.entries()) {
    const [inOld, inNew] = [Number(row[0] !== '+'), Number(row[0] !== '-')];
    if (rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some((near) => near[0] !== ' ')) {
      hunk ??= { oldStart, newStart, oldLines: 0, newLines: 0, lines: [] };
      if (hunk.lines.length === 0) hunks.push(hunk);
      hunk.lines.push(...(row.endsWith('\n') ? [row.slice(0, -1)] : [row, '\\ No newline at end of file']));
      hunk.oldLines += inOld;
      hunk.newLines += inNew;
    } else hunk = undefined;
    oldStart += inOld;
    newStart += inNew;
  }
  return hunks;
}
