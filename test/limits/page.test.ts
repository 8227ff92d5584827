import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { OPTIONS } from '../../src/config/options.ts';

const [KB, MB, DAY] = [1024, 1024 ** 2, 86_400_000];
const UNITS = { KB, MB, GB: KB * MB, million: 1e6, s: 1000, min: 60_000, days: DAY, '%': 0.01 };

const rows = readFileSync('docs/limits.md', 'utf8')
  .split('\n')
  .map((line) => line.split('|').map((cell) => cell.trim()));

/** In bytes, milliseconds or a plain count. */
function stated(start) {
  const found = rows.filter(([, what]) => what?.startsWith(start));
  expect(found).toHaveLength(1);
  const [, figure, unit] = /([\d,]+) ?(%|\w*)/.exec(found[0][2]);
  return Number(figure.replaceAll(',', '')) * (UNITS[unit] ?? 1);
}

/** Read from the source, so that a constant need not be exported for this test alone. */
function constant(file, name) {
  const [, product] = new RegExp(`const ${name} = (.+);`).exec(readFileSync(`${file}.ts`, 'utf8'));
  const factorOf = (text) =>
    UNITS[text] ??
    text
      .split(' ** ')
      .map(Number)
      .reduce((base, power) => base ** power);
  return product
    .replaceAll('_', '')
    .split(' * ')
    .reduce((all, text) => all * factorOf(text), 1);
}

const WORKSPACE = 'src/workspace/limits';
const TOOLSETS = 'src/tools/toolsets';

test.each([
  ['A request over stdio', 'src/mcp/stdio-limits', 'LARGEST_REQUEST_BYTES'],
  ['A request over stdio', 'src/commands/stdin', 'LARGEST_INPUT_MB', MB],
  ['A request over HTTP', 'src/mcp/http/exchange', 'LARGEST_BODY_MB', MB],
  ['A result or resource', 'src/mcp/stdio-limits', 'LARGEST_REPLY_BYTES'],
  ['System prompt', 'src/config/models', 'CONTEXT_TOKENS'],
  ['Entries in a list', 'src/tools/arguments', 'MAX_LIST_ENTRIES'],
  ['`include_directories`', WORKSPACE, 'MAX_INCLUDED_FOLDERS'],
  ['`response_schema`', 'src/tools/arguments', 'MAX_OBJECT_CHARACTERS'],
  ['Nesting', 'src/core/nesting', 'MAX_DEPTH'],
  ['Checking one answer', 'src/consult/schema-check', 'MAX_CHECK_MS'],
  ['A settings', WORKSPACE, 'MAX_TEXT_FILE_BYTES'],
  ["A host's settings", 'src/hosts/file', 'MAX_HOST_FILE_BYTES'],
  ['One reply from the API', 'backends/api/http', 'MAX_REPLY_BYTES'],
  ['One text file', WORKSPACE, 'MAX_TEXT_FILE_BYTES'],
  ['The diff of one file', WORKSPACE, 'MAX_TEXT_FILE_BYTES'],
  ['All text files', WORKSPACE, 'MAX_TEXT_TOTAL_BYTES'],
  ['Files;', WORKSPACE, 'MAX_FILES'],
  ['Folders and globs', WORKSPACE, 'MAX_FOLDERS_AND_GLOBS'],
  ['Media inside', WORKSPACE, 'MAX_INLINE_MEDIA_BYTES'],
  ['One media file', WORKSPACE, 'MAX_MEDIA_FILE_BYTES'],
  ['A path', WORKSPACE, 'MAX_PATH_LENGTH'],
  ['Wildcards', WORKSPACE, 'MAX_WILDCARDS'],
  ['Different `@`', WORKSPACE, 'MAX_MENTIONS'],
  ['Tool calls', WORKSPACE, 'MAX_TOOL_CALLS'],
  ['What they return', WORKSPACE, 'MAX_TOOL_TOTAL_BYTES'],
  ['One result', WORKSPACE, 'MAX_TOOL_RESULT_BYTES'],
  ['One call', WORKSPACE, 'MAX_TOOL_MS'],
  ['A line that is read', WORKSPACE, 'MAX_READ_LINE_LENGTH'],
  ['Files in a listing', WORKSPACE, 'MAX_LISTED_FILES'],
  ['Matches', WORKSPACE, 'MAX_SEARCH_MATCHES'],
  ['Commits', WORKSPACE, 'MAX_LOG_COMMITS'],
  ['Text and thinking', 'src/routing/watchdog', 'MAX_STREAM_CHARACTERS'],
  ['Streamed pieces', 'src/routing/watchdog', 'MAX_STREAM_EVENTS'],
  ['Generated images', 'src/routing/watchdog', 'MAX_STREAM_MEDIA_BYTES'],
  ['An error result', 'src/tools/result', 'ERROR_BYTES'],
  ['Citations', WORKSPACE, 'MAX_CHECKED_CITATIONS'],
  ['A history', 'src/consult/consult', 'HISTORY_SHARE'],
  ['Attachments of earlier', 'src/sessions/sessions', 'MAX_HISTORY_BYTES'],
  ["A task's log", 'src/tasks/records', 'LOG_LINES'],
  ['Sessions that', 'src/tools/inform', 'LISTED_SESSIONS'],
  ['Tasks that', 'src/tools/task', 'LISTED_TASKS'],
  ['A whole call', 'src/tools/call', 'DEFAULT_TIMEOUT_SECONDS', 1000],
  ['Keeping the host', 'src/mcp/host', 'DEFAULT_PATIENCE_SECONDS', 1000],
  ['Waiting for a held', 'src/routing/journey', 'PATIENCE_MS'],
  ['Failed attempts', 'src/routing/journey', 'MOST_ATTEMPTS'],
  ['HTTP sessions', 'src/mcp/http/connections', 'MOST_CONNECTIONS'],
  ['An idle HTTP', 'src/mcp/http/connections', 'IDLE_LIMIT_MS'],
  ['Text in one review', `${TOOLSETS}/review/subjects`, 'MAX_REVIEW_BYTES'],
  ['Parts in one review', `${TOOLSETS}/review/split`, 'MAX_PORTIONS'],
  ['Text in one part', `${TOOLSETS}/review/split`, 'PORTION_CHARACTERS'],
  ['Files in one part', `${TOOLSETS}/review/split`, 'PORTION_FILES'],
  ['Parts running', `${TOOLSETS}/review/parallel`, 'WIDTH'],
  ['Input of one review', `${TOOLSETS}/review/run`, 'EXPLORING_TOKENS'],
  ['Waiting for Google', 'backends/api/remote/upload', 'LONGEST_WAIT_MS'],
  ['A document', 'backends/api/remote/stores', 'MAX_DOCUMENT_BYTES'],
  ['Stores in one', 'backends/api/index', 'MAX_STORES'],
  ['Items in a batch', `${TOOLSETS}/batch/create`, 'MAX_ITEMS'],
  ['A line of a batch', `${TOOLSETS}/batch/jsonl`, 'MAX_LINE_CHARACTERS'],
  ['The key of a batch', `${TOOLSETS}/batch/jsonl`, 'MAX_KEY_CHARACTERS'],
])('the page states the limit in the code: %s', (start, file, name, unit = 1) => {
  expect(stated(start)).toBeCloseTo(constant(file, name) * unit);
});

test.each([
  ['One page', 'maxResponse'],
  ['Keeping sessions', 'retentionDays', DAY],
  ["A backend's start", 'startupTimeout'],
  ['Silence', 'timeout'],
  ['Questions running', 'maxWorkers'],
  ['Questions waiting', 'maxQueue'],
  ['Spending', 'failoverBudget'],
])("the page states the setting's default: %s", (start, name, unit = 1) => {
  expect(stated(start)).toBe(OPTIONS[name].fallback * unit);
});
