import { MAX_READ_LINE_LENGTH, MAX_TOOL_RESULT_BYTES } from '../limits.ts';
import { bareLines, type LineRange, sliceLines } from '../lines.ts';

/** As many lines as fit in one result. If some do not, `note` is given the number that did and says what to do. */
export function page(lines: Iterable<string>, note: (shown: number) => string): string {
  const shown: string[] = [];
  let bytes = 0;
  for (const line of lines) {
    const fitted = shortened(line);
    bytes += Buffer.byteLength(fitted) + 1;
    if (bytes > MAX_TOOL_RESULT_BYTES) return `${shown.join('\n')}\n[Cut here. ${note(shown.length)}]`;
    shown.push(fitted);
  }
  return shown.join('\n');
}

function shortened(line: string): string {
  if (line.length <= MAX_READ_LINE_LENGTH) return line;
  const kept = line.slice(0, MAX_READ_LINE_LENGTH).replace(/[\uD800-\uDBFF]$/, '');
  return `${kept} [line cut: ${line.length - kept.length} more characters]`;
}

/** A page of a file, with line numbers. */
export function numberedPage(text: string, wanted: LineRange, label: string): string {
  if (text === '') return `${label} is empty.`;
  const slice = sliceLines(text, wanted, label);
  function* numbered() {
    let number = wanted.start;
    for (const line of bareLines(slice.text)) yield `${number++}\t${line}`;
  }
  const body = page(numbered(), (shown) => `Continue with start=${wanted.start + shown}.`);
  return `${label} (${slice.total} lines)\n${body}`;
}
