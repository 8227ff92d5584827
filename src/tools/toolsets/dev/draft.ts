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
  /** It gives the last line the ending that it lacked. */
  closes?: boolean;
}

/** One that is never closed takes the rest, or each further opening would be searched to the end again. */
const BLOCK = /^(`{3,})(?:diff|patch)[ \t]*\n([\s\S]*?)(?:^(\1`*)[ \t]*$|(?![\s\S]))/gm;
/** The signs of a block that was not recognised, or that a fence inside it closed early. */
const STRAY = /^[ \t>]*(?:`{3,}(?:diff|patch)|@@ -\d)/m;
const FENCE = /^[ \t]*```+[^`\n]*$/gm;
/** Only what the lines `---` and `+++` say again. Any other, such as a mode, would be lost. */
const GIT_HEADER = /^(?:diff --git |index |new file mode 100644|deleted file mode )/;

/** Reads the diff out of an answer. Models miscount the lines of a hunk, so a strict parser would refuse good work. */
export function draftsIn(answer: string): { drafts: Draft[]; remarks: string } {
  const text = answer.replaceAll('\r\n', '\n');
  const matches = [...text.matchAll(BLOCK)];
  const blocks = matches.map((match) => match[2] ?? '');
  const remarks = blocks.length > 0 ? text.replace(BLOCK, '').trim() : '';
  if (matches.some((match) => !match[3]) || STRAY.test(remarks) || (remarks.match(FENCE)?.length ?? 0) % 2) {
    throw new Failure('invalid', 'Part of it is outside a closed block that starts at the margin.');
  }
  const drafts = (blocks.length > 0 ? blocks : [text]).flatMap(parse);
  if (drafts.length === 0) throw new Failure('invalid', 'The answer holds no unified diff.');
  return { drafts, remarks };
}

function parse(block: string): Draft[] {
  const lines = block.split('\n');
  const drafts: Draft[] = [];
  // Blank lines have lost their sign, unless they only set off the next header.
  let blanks = 0;
  let announced: string | undefined;
  const requireHunks = () => {
    if (announced) throw new Failure('invalid', `No hunk follows ${JSON.stringify(announced.slice(0, 200))}.`);
  };
  for (let at = 0; at < lines.length; at++) {
    const [line = '', second = '', third = ''] = lines.slice(at, at + 3);
    const draft = drafts.at(-1);
    const hunk = draft?.hunks.at(-1);
    const start = /^@@ -(\d+)/.exec(line)?.[1];
    const isHeader = third.startsWith('@@') || line === '--- /dev/null' || second === '+++ /dev/null';
    if (line.startsWith('--- ') && second.startsWith('+++ ') && isHeader) {
      drafts.push({ ...namesIn(line, second), hunks: [] });
      announced = undefined;
      at++;
    } else if (GIT_HEADER.test(line)) {
      if (line.startsWith('diff')) requireHunks();
      announced ??= line;
    } else if (draft && start) draft.hunks.push({ start: Number(start), lines: [] });
    else if (hunk && /^[ +-]/.test(line)) {
      for (; blanks > 0; blanks--) hunk.lines.push(draft?.from ? ' ' : '+');
      hunk.lines.push(line);
    } else if (hunk && line.startsWith('\\')) hunk.closes = hunk.lines.at(-1)?.[0] === '-';
    else if (line !== '') {
      throw new Failure('invalid', `This line is no part of a unified diff: ${JSON.stringify(line.slice(0, 120))}.`);
    }
    blanks = line === '' ? blanks + 1 : 0;
  }
  requireHunks();
  return drafts;
}

function namesIn(...headers: [string, string]): Pick<Draft, 'from' | 'to'> {
  const written = headers.map((header) =>
    header
      .slice(4)
      .replace(/\t.*/, '')
      .trim()
      .replace(/^"(.*)"$/, '$1'),
  );
  // The same name twice has no prefix, so its `a/` is a folder.
  const [from, to] = written.map((name) =>
    name === '/dev/null' ? undefined : written[0] === written[1] ? name : name.replace(/^[ab]\//, ''),
  );
  return { from, to };
}
