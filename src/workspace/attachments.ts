import { readSync } from 'node:fs';
import { dirname } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { type Part, type TextPart, textPart } from '../core/content.ts';
import type { Failure } from '../core/failure.ts';
import { caption, envelope } from './envelope.ts';
import { bytesOf, isPresent, type Skipped, skippedFor, textOf, withFile } from './guard.ts';
import {
  formatBytes,
  MAX_INLINE_MEDIA_BYTES,
  MAX_MEDIA_FILE_BYTES,
  MAX_TEXT_FILE_BYTES,
  MAX_TEXT_TOTAL_BYTES,
} from './limits.ts';
import { sliceLines, splitRange } from './lines.ts';
import { mimeTypeOf, PLAIN_TEXT, verifiedMediaType } from './media.ts';
import { findMentions } from './mentions.ts';
import { paced } from './pace.ts';
import { nothingIn, type SelectedFile, selectFiles } from './select.ts';
import { type Sized, tooLarge, totalBytes } from './sizes.ts';
import type { Workspace } from './workspace.ts';

export interface Attachments {
  /** Text files, then media, then the diff. The prompt is not among them. */
  parts: Part[];
  sent: Sized[];
  skipped: Skipped[];
}

/** Reads everything that a question attaches. Whatever is not sent is an error or is listed in `skipped`. */
export async function gather(
  workspace: Workspace,
  question: { prompt: string; files: readonly string[]; diff?: string },
  signal: AbortSignal,
): Promise<Attachments> {
  const mentioned = await resolveMentions(workspace, question.prompt, signal);
  const patterns = [...question.files, ...mentioned.paths];
  const selection = await selectFiles(workspace, patterns, signal);
  const result: Attachments = { parts: [], sent: [], skipped: [...selection.skipped, ...mentioned.skipped] };

  const isText = (file: SelectedFile) => mimeTypeOf(file.path) === PLAIN_TEXT;
  const texts = await withinTextLimits(selection.files.filter(isText), result, signal);
  const media = withinMediaLimits(
    selection.files.filter((file) => !isText(file)),
    result,
  );
  await addTexts(texts, result, signal);
  await addMedia(media, result, signal);
  if (patterns.length > 0 && result.sent.length === 0) throw nothingIn(patterns.slice(0, 5).join(', '), result.skipped);

  if (question.diff !== undefined) {
    const { diffPart, readDiff } = await import('./diff.ts');
    const diff = await readDiff(workspace, question.diff, signal);
    await paced(diff.files, signal, (file) => add(diffPart(file), file.text, result));
    result.skipped.push(...diff.skipped);
  }
  return result;
}

async function resolveMentions(workspace: Workspace, prompt: string, signal: AbortSignal) {
  const paths: string[] = [];
  const skipped: Skipped[] = [];
  const present = (path: string) => isPresent(workspace, path) || isPresent(workspace, splitRange(path)?.path ?? '');
  await paced(findMentions(prompt), signal, (readings) => {
    const shortest = readings.at(-1) ?? '';
    // `@/lib` is an import alias far more often than it is the system's folder.
    if (/^\/[^/.]*\/?$/.test(shortest)) return;
    // Editors write a selection as `@a.ts#L10-40`.
    const ranges = readings.map((reading) => reading.replace(/#L(\d+)(?:(-)L?(\d+))?$/, ':$1$2$3'));
    const path = readings.find(present) ?? ranges.find((range, at) => range !== readings[at] && present(range));
    if (path !== undefined) paths.push(path);
    else if (/\/[^/]+\.\w+$/.test(shortest) && isPresent(workspace, dirname(shortest))) {
      skipped.push({ label: `@${shortest}`, reason: 'no such file, so it stayed text' });
    }
  });
  return { paths, skipped };
}

/** Refuses from sizes. Binaries in a folder would be skipped anyway, so they must not be what breaks a limit. */
async function withinTextLimits(files: SelectedFile[], result: Attachments, signal: AbortSignal) {
  const isOversized = (file: SelectedFile) => file.bytes > MAX_TEXT_FILE_BYTES;
  if (totalBytes(eachOnce(files)) <= MAX_TEXT_TOTAL_BYTES && !files.some(isOversized)) return files;
  const texts: SelectedFile[] = [];
  await paced(files, signal, (file) =>
    orSkip(file, result, () => {
      if (file.chosen !== 'named' && startsAsBinary(file)) result.skipped.push({ label: file.label, reason: 'binary' });
      else texts.push(file);
    }),
  );
  if (texts.some(isOversized)) {
    throw tooLarge(`The limit for a text file is ${formatBytes(MAX_TEXT_FILE_BYTES)}.`, texts.filter(isOversized));
  }
  if (totalBytes(eachOnce(texts)) > MAX_TEXT_TOTAL_BYTES) throw tooMuchText(eachOnce(texts));
  return texts;
}

/** A file is read once, however many ranges it gives. */
function eachOnce(files: SelectedFile[]): SelectedFile[] {
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

function tooMuchText(texts: Sized[]): Failure {
  const total = formatBytes(totalBytes(texts));
  return tooLarge(`That is ${total} of text; the limit is ${formatBytes(MAX_TEXT_TOTAL_BYTES)}.`, texts);
}

function startsAsBinary(file: SelectedFile): boolean {
  const buffer = Buffer.allocUnsafe(4000);
  const head = buffer.subarray(
    0,
    withFile(file, (descriptor) => readSync(descriptor, buffer)),
  );
  return head.includes(0) && !getBOMEncoding(head);
}

function withinMediaLimits(files: SelectedFile[], result: Attachments): SelectedFile[] {
  for (const { label, chosen } of files) {
    if (chosen === 'incidental') result.skipped.push({ label, reason: 'media among other files; name it to send it' });
  }
  const wanted = files.filter((file) => file.chosen !== 'incidental');
  const oversized = wanted.filter((file) => file.bytes > MAX_MEDIA_FILE_BYTES);
  if (oversized.length === 0) return wanted;
  throw tooLarge(`The limit for a media file is ${formatBytes(MAX_MEDIA_FILE_BYTES)}.`, oversized);
}

async function addTexts(files: SelectedFile[], result: Attachments, signal: AbortSignal): Promise<void> {
  const read = new Map<string, string>();
  let excerpted = 0;
  await paced(files, signal, (file) => {
    orSkip(file, result, () => {
      const whole = read.get(file.path) ?? textOf(file, file.bytes);
      if (file.range) read.set(file.path, whole);
      const slice = file.range && sliceLines(whole, file.range, file.label);
      const lines = slice && `${slice.range.start}-${slice.range.end}`;
      const body = slice?.text ?? whole;
      const text = envelope('file', { path: file.label, repository: file.root.name, lines }, body);
      add({ type: 'text', text, label: lines ? `${file.label}:${lines}` : file.label }, body, result);
      excerpted += slice?.text.length ?? 0;
    });
    // Ranges may overlap, so they can come to more than their files.
    if (excerpted > MAX_TEXT_TOTAL_BYTES) throw tooMuchText(result.sent);
  });
}

function add(part: TextPart & { label: string }, body: string, result: Attachments): void {
  result.parts.push(part);
  result.sent.push({ label: part.label, bytes: Buffer.byteLength(body) });
}

async function addMedia(files: SelectedFile[], result: Attachments, signal: AbortSignal): Promise<void> {
  let room = MAX_INLINE_MEDIA_BYTES;
  for (const file of files) {
    signal.throwIfAborted();
    const { path, label, bytes } = file;
    try {
      const mimeType = await verifiedMediaType(file);
      const part: Part =
        bytes <= room
          ? { type: 'media', label, mimeType, data: bytesOf(file) }
          : { type: 'upload', label, mimeType, path, bytes };
      if (part.type === 'media') room -= bytes;
      result.parts.push(textPart(caption({ path: label, repository: file.root.name })), part);
      result.sent.push({ label, bytes });
    } catch (error) {
      leaveOut(file, error, result);
    }
  }
}

function orSkip(file: SelectedFile, result: Attachments, attach: () => void): void {
  try {
    attach();
  } catch (error) {
    leaveOut(file, error, result);
  }
}

function leaveOut(file: SelectedFile, error: unknown, result: Attachments): void {
  if (file.chosen === 'named') throw error;
  result.skipped.push(skippedFor(file.label, error));
}
