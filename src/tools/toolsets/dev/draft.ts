import { Failure } from '../../../core/failure.ts';

/** One file's part of a diff as a model writes it. A missing name stands for /dev/null. */
export interface Draft {
  from: string | undefined;
  to: string | undefined;
  hunks: Hunk[];
}

export interface Hunk {
  /** The claimed first line in the old file. */
  start: number;
  /** Each begins with a space, `+` or `-`. */
  lines: string[];
}

/** One that is never closed takes the rest, or each further opening would be searched to the end again. */
const BLOCK = /^(`{3,})(?:diff|patch)[ \t]*\n([\s\S]*?)(?:^(\1`*)[ \t]*$|(?![\s\S]))/gm;
const GIT_HEADER = /^(?:diff --git|index|new file mode|deleted file mode) /;

/** Reads the diff out of an answer. Models miscount the lines of a hunk, so a strict parser would refuse good work. */
export function draftsIn(answer: string): { drafts: Draft[]; remarks: string } {
  const text = answer.replaceAll('\r\n', '\n');
  const matches = [...text.matchAll(BLOCK)];
  const blocks = matches.map((match) => match[2] ?? '');
  const remarks = blocks.length > 0 ? text.replace(BLOCK, '').trim() : '';
  if (matches.some((match) => !match[3]) || /^`{3,}(?:diff|patch)|^@@ -\d/m.test(remarks))
    throw new Failure('invalid', 'Part of it is outside a closed block.');
  const drafts = (blocks.length > 0 ? blocks : [text]).flatMap(parse);
  if (drafts.length === 0) throw new Failure('invalid', 'The answer holds no unified diff.');
  return { drafts, remarks };
}

function parse(block: string): Draft[] {
  const lines = block.split('\n');
  const drafts: Draft[] = [];
  // Blank lines are context that lost its space, unless they only set off the next header.
  let blanks = 0;
  for (let at = 0; at < lines.length; at++) {
    const [line = '', second = '', third = ''] = lines.slice(at, at + 3);
    const hunks = drafts.at(-1)?.hunks;
    const hunk = hunks?.at(-1);
    const start = /^@@ -(\d+)/.exec(line)?.[1];
    if (line.startsWith('--- ') && second.startsWith('+++ ') && third.startsWith('@@')) {
      drafts.push({ from: nameIn(line), to: nameIn(second), hunks: [] });
      at++;
    } else if (hunks && start) hunks.push({ start: Number(start), lines: [] });
    else if (hunk && /^[ +-]/.test(line)) {
      for (; blanks > 0; blanks--) hunk.lines.push(' ');
      hunk.lines.push(line);
    } else if (line !== '' && !line.startsWith('\\') && !GIT_HEADER.test(line)) {
      throw new Failure('invalid', `This line is no part of a unified diff: ${JSON.stringify(line.slice(0, 120))}.`);
    }
    blanks = line === '' ? blanks + 1 : 0;
  }
  return drafts;
}

function nameIn(header: string): string | undefined {
  const name = header.slice(4).replace(/\t.*/, '').trim();
  return name === '/dev/null' ? undefined : name.replace(/^"(.*)"$/, '$1').replace(/^[ab]\//, '');
}
