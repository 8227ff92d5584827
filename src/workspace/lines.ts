import { Failure } from '../core/failure.ts';

/** Counted from 1, both ends included. */
export interface LineRange {
  start: number;
  end: number;
}

/** Splits `path:10-40` or `path:10`. */
export function splitRange(text: string): { path: string; range: LineRange } | undefined {
  const match = /:(\d{1,9})(?:-(\d{1,9}))?$/.exec(text);
  if (!match) return undefined;
  return { path: text.slice(0, match.index), range: { start: Number(match[1]), end: Number(match[2] ?? match[1]) } };
}

/** Each line with its own ending. Only a line feed ends one, as for git and ripgrep. */
export function* linesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf('\n', start) + 1 || text.length;
    yield text.slice(start, end);
    start = end;
  }
}

/** Each line without its ending. */
export function* bareLines(text: string): Generator<string> {
  for (const line of linesOf(text)) yield line.replace(/\r?\n$/, '');
}

export function countLines(text: string): number {
  let count = text === '' || text.endsWith('\n') ? 0 : 1;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** The lines of `range`, byte for byte. An end past the last line means the last line. */
export function sliceLines(text: string, { start, end }: LineRange, label: string) {
  const total = countLines(text);
  if (start < 1 || end < start) throw new Failure('invalid', `${label}: ${start}-${end} is not a range of lines.`);
  if (start > total) throw new Failure('invalid', `${label} has ${total} lines, so there is no line ${start}.`);
  const last = Math.min(end, total);
  const skip = (from: number, lines: number) => {
    let at = from;
    for (let left = lines; left > 0; left--) at = text.indexOf('\n', at) + 1 || text.length;
    return at;
  };
  const from = skip(0, start - 1);
  return { text: text.slice(from, skip(from, last - start + 1)), range: { start, end: last }, total };
}
