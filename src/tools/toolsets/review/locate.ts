import { Failure } from '../../../core/failure.ts';
import { oneLine } from '../../../core/format.ts';
import { admit, type Place } from '../../../workspace/guard.ts';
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

    const places = [...new Map(doubtful.map(({ place }) => [place.label, place])).values()];
    const isWhole = ({ label }: Place) => subjects.get(label)?.kind === 'file';
    const files = new Map([
      ...(await fromDisk(places.filter(isWhole))),
      ...(await fromRevision(places.filter((place) => !isWhole(place)))),
    ]);
    await paced(doubtful, signal, ({ claim, code, place }) => {
      const subject = subjects.get(place.label);
      const rows = subject?.deleted ? subject.rows : [...shownOf(place.label), ...(files.get(place.label) ?? [])];
      const line = lineOf(rows, claim.line, code);
      if (line !== undefined) return confirm(claim, place, line);
      if (rows.length === 0) return setApart(claim, 'no such file could be read');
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
function lineOf(rows: Row[], claimed: number, code: string): number | undefined {
  const lines = new Set(rows.filter((row) => holds(row, code)).map((row) => row.line));
  if (lines.has(claimed)) return claimed;
  if (!code) return undefined;
  const likely = lines.size === 1 ? [...lines] : [...lines].filter((line) => Math.abs(line - claimed) <= NEAR);
  return likely.length === 1 ? likely[0] : undefined;
}

function holds({ sign, text }: Row, code: string): boolean {
  return sign !== '@' && squeezed(text).includes(code);
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, '');
}
