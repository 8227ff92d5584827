import { Failure } from '../../../core/failure.ts';
import { oneLine } from '../../../core/format.ts';
import { admit, type Place } from '../../../workspace/guard.ts';
import { countLines } from '../../../workspace/lines.ts';
import { paced } from '../../../workspace/pace.ts';
import { withSlashes } from '../../../workspace/paths.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import type { Claim, Finding, Unverified } from './report.ts';
import { diskReader, revisionReader } from './revision.ts';
import type { Portion } from './split.ts';
import type { Row, Subject } from './subjects.ts';

/** `quote` is the model's copy of the line that it means. */
export type Quoted = Claim & { quote?: string };

/** How far a line number may be off when the quoted code occurs more than once. */
const NEAR = 10;

/** Gives a function that checks the claims made about one portion against the code under review. */
export function createLocator(workspace: Workspace, all: Subject[], diff: string | undefined, signal: AbortSignal) {
  const subjects = new Map(all.map((subject) => [subject.label, subject]));
  // A model writes accents composed, however the disk has them.
  const composed = new Map(all.map((subject) => [subject.label.normalize(), subject]));
  const named = (name: string) => subjects.get(name) ?? composed.get(name);
  const fromDisk = diskReader(workspace, signal);
  const fromRevision = revisionReader(workspace, diff ?? 'working', signal);
  /** Each file's lines, squeezed. The parts of a large file all ask for it. */
  const files = new Map<string, string[]>();

  return async (claims: Quoted[], portion: Portion): Promise<(Finding | Unverified)[]> => {
    const located: (Finding | Unverified)[] = [];
    const setApart = (claim: Claim, problem: string) =>
      located.push({ ...claim, file: oneLine(claim.file, 300), problem });
    const confirm = (claim: Claim, { label, path }: Place | Subject, line: number) =>
      located.push({ ...claim, file: label, path, line, deleted: subjects.get(label)?.deleted || undefined });
    const shownOf = (label: string) => portion.flatMap((each) => (each.label === label ? each.rows : []));

    // Most claims are about a line that the model was shown, and need no file to be read.
    const doubtful: { claim: Claim; code: string; place: Place }[] = [];
    await paced(claims, signal, ({ quote = '', ...claim }) => {
      const code = codeOf(quote);
      const subject = named(claim.file) ?? named(withSlashes(claim.file).replace(/^[.ab]\//, ''));
      const isShown = subject && shownOf(subject.label).some((row) => row.line === claim.line && holds(row, code));
      if (isShown) return confirm(claim, subject, claim.line);
      try {
        return doubtful.push({ claim, code, place: admit(workspace, subject?.path ?? claim.file) });
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        return setApart(claim, 'not a file that may be read');
      }
    });

    const unread = doubtful.filter(({ place }) => !files.has(place.label));
    const places = [...new Map(unread.map(({ place }) => [place.label, place])).values()];
    const isWhole = ({ label }: Place) => subjects.get(label)?.kind === 'file';
    const texts = [
      ...(await fromDisk(places.filter(isWhole))),
      ...(await fromRevision(places.filter((place) => !isWhole(place)))),
    ];
    await paced(texts, signal, ([label, text]) => files.set(label, squeezed(text).split('\n', countLines(text))));
    await paced(doubtful, signal, ({ claim, code, place }) => {
      const subject = subjects.get(place.label);
      const rows = subject?.deleted ? subject.rows : shownOf(place.label);
      const file = (!subject?.deleted && files.get(place.label)) || [];
      const line = lineOf(rows, file, claim.line, code);
      if (line !== undefined) return confirm(claim, place, line);
      if (rows.length + file.length === 0) return setApart(claim, 'no such file could be read');
      return setApart(claim, code ? 'the quoted code is not there' : 'there is no such line');
    });
    return located;
  };
}

/** The first line of a quote, without the margin that it was shown with. */
function codeOf(quote: string): string {
  return squeezed(quote.trim().split('\n', 1)[0] ?? '').replace(/^\d*[+-]?\|/, '');
}

/** The claimed line, or else the one that the quote points to beyond doubt. */
function lineOf(rows: Row[], file: string[], claimed: number, code: string): number | undefined {
  const between = (first: number, last: number) => {
    const lines = new Set(
      rows.flatMap((row) => (row.line >= first && row.line <= last && holds(row, code) ? row.line : [])),
    );
    for (let line = Math.max(1, first); line <= Math.min(last, file.length) && lines.size < 2; line++) {
      if (file[line - 1]?.includes(code)) lines.add(line);
    }
    return lines;
  };
  if (between(claimed, claimed).size > 0) return claimed;
  if (!code) return undefined;
  const near = between(claimed - NEAR, claimed + NEAR);
  const [only, other] = near.size > 0 ? near : between(1, Number.POSITIVE_INFINITY);
  return other === undefined ? only : undefined;
}

/** A minified file is one row, which every claim asks about. */
const squeezedRows = new WeakMap<Row, string>();

function holds(row: Row, code: string): boolean {
  const text = squeezedRows.get(row) ?? squeezed(row.text);
  squeezedRows.set(row, text);
  return row.sign !== '@' && text.includes(code);
}

/** Without white space, but for the ends of lines. */
function squeezed(text: string): string {
  return text.replace(/[^\S\n]+/g, '');
}
