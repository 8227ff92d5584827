import { join } from 'node:path';
import { Failure } from '../../../core/failure.ts';
import { type FileDiff, readDiff } from '../../../workspace/diff.ts';
import { type Skipped, skippedFor, textOf } from '../../../workspace/guard.ts';
import { formatBytes } from '../../../workspace/limits.ts';
import { bareLines, sliceLines } from '../../../workspace/lines.ts';
import { mimeTypeOf, PLAIN_TEXT } from '../../../workspace/media.ts';
import { paced } from '../../../workspace/pace.ts';
import { nothingIn, type SelectedFile, selectFiles } from '../../../workspace/select.ts';
import { biggest, type Sized, totalBytes } from '../../../workspace/sizes.ts';
import type { Workspace } from '../../../workspace/workspace.ts';

/** One line as the model is shown it. A removed line takes the number of the line that now stands nearest. */
export interface Row {
  line: number;
  /** `@` is git's own text: a header or the start of a hunk. */
  sign: ' ' | '+' | '-' | '@';
  text: string;
}

/** A file, or the change to one. */
export interface Subject {
  kind: 'file' | 'diff';
  label: string;
  path: string;
  deleted: boolean;
  rows: Row[];
}

/** About half a million tokens, before any exploring. */
const MAX_REVIEW_BYTES = 2 * 1024 * 1024;

const LOCK_FILE = /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|[^/]+\.lock)$/;

/** Reads what is to be reviewed, or refuses it as too large before anything is spent. */
export async function readSubjects(
  workspace: Workspace,
  target: { diff?: string; files: string[] },
  signal: AbortSignal,
): Promise<{ subjects: Subject[]; skipped: Skipped[] }> {
  const diff = target.diff === undefined ? undefined : await readDiff(workspace, target.diff, signal);
  const selection = await selectFiles(workspace, target.files, signal);
  const skipped = [...(diff?.skipped ?? []), ...selection.skipped];
  const leaveOut = ({ label }: { label: string }, reason: string) => {
    skipped.push({ label, reason });
    return false;
  };

  const all = [...(diff?.files ?? []), ...selection.files];
  const hasCode = all.some(({ label }) => !LOCK_FILE.test(label));
  const isWanted = (file: FileDiff | SelectedFile) => {
    const isNamed = 'chosen' in file && file.chosen === 'named';
    if ('path' in file && mimeTypeOf(file.path) !== PLAIN_TEXT) return leaveOut(file, 'not text');
    return isNamed || !hasCode || !LOCK_FILE.test(file.label) || leaveOut(file, 'a lock file');
  };

  const subjects: Subject[] = [];
  const sizes: Sized[] = [];
  let total = 0;
  await paced(all.filter(isWanted), signal, (file) => {
    const { label } = file;
    // Past the limit only sizes are gathered, to name the biggest.
    if (total > MAX_REVIEW_BYTES) return sizes.push({ label, bytes: 'text' in file ? file.text.length : file.bytes });
    try {
      const { text, start } = 'text' in file ? { text: file.text, start: 1 } : contentOf(file);
      const bytes = Buffer.byteLength(text);
      sizes.push({ label, bytes });
      total += bytes;
      if (total > MAX_REVIEW_BYTES) return;
      if ('text' in file) return subjects.push(changeOf(workspace, file));
      return subjects.push({ kind: 'file', label, path: file.path, deleted: false, rows: rowsOf(text, start) });
    } catch (error) {
      if ('chosen' in file && file.chosen === 'named') throw error;
      return skipped.push(skippedFor(label, error));
    }
  });
  if (total > MAX_REVIEW_BYTES) {
    const size = `That is ${formatBytes(totalBytes(sizes))} to review; the limit is ${formatBytes(MAX_REVIEW_BYTES)}.`;
    throw tooLargeToReview(`${size} The biggest: ${biggest(sizes)}.`);
  }
  if (subjects.length === 0) throw nothingIn(target.files.slice(0, 5).join(', ') || 'The diff', skipped);
  return { subjects, skipped };
}

export function tooLargeToReview(message: string): Failure {
  return new Failure('too_large', `${message} Nothing was sent.`, {
    fix: 'Review fewer commits or files at a time. With cwd set to a subfolder, a diff covers only that folder.',
  });
}

function contentOf(file: SelectedFile): { text: string; start: number } {
  const text = textOf(file, file.bytes);
  return { text: file.range ? sliceLines(text, file.range, file.label).text : text, start: file.range?.start ?? 1 };
}

function rowsOf(text: string, start: number): Row[] {
  return Array.from(bareLines(text), (line, index) => ({ line: start + index, sign: ' ', text: line }));
}

function changeOf({ roots }: Workspace, { label, repository, text }: FileDiff): Subject {
  const other = roots.slice(1).find((root) => root.name === repository);
  const path = other ? join(other.path, label.slice(repository.length)) : join(roots[0].path, label);
  const deleted = text.includes('\ndeleted file mode ');
  const rows: Row[] = [];
  let next = 0;
  let last = 0;
  for (const line of bareLines(text)) {
    const hunk = /^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/.exec(line);
    const sign = line[0];
    if (hunk) {
      next = Math.max(1, Number(hunk[1]));
      last = Math.max(next, Number(hunk[1]) + Number(hunk[2] ?? 1) - 1);
    }
    if (next > 0 && (sign === ' ' || sign === '+' || sign === '-')) {
      rows.push({ line: sign === '-' && !deleted ? Math.min(next, last) : next++, sign, text: line.slice(1) });
    } else if (!/^(?:diff --git|index|---|\+\+\+) /.test(line)) rows.push({ line: 0, sign: '@', text: line });
  }
  return { kind: 'diff', label, path, deleted, rows };
}
