import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from '../support/png.ts';
import { changeTree, source, writeTree } from './jobs.ts';

const snippet = (name, more = {}) => ({
  name: `\`${name}\`, bytes of code`,
  sizes: [20_000, 200_000],
  prepare({ google }, bytes) {
    google.script(() => `\`\`\`ts\n${source(2, bytes)}\n\`\`\``);
    return { tool: [name, { code: source(1, bytes), ...more }], expected: 'value2' };
  },
});

const grounded = (name, args) => ({
  name: `\`${name}\`, sources`,
  sizes: [10, 100],
  prepare({ google }, count) {
    const sources = Array.from({ length: count }, (_, n) => ({ title: `Page ${n}`, uri: `https://example.com/${n}` }));
    google.script(() => ({ text: 'Found.', sources }));
    return { tool: [name, args], expected: `example.com/${count - 1}` };
  },
});

const media = (name, mimeType, args, extension) => ({
  name: `\`${name}\`, bytes made`,
  sizes: [1e6, 1e7],
  prepare({ google }, bytes) {
    google.script(() => ({ media: { mimeType, data: Buffer.concat([PNG], bytes) } }));
    return { tool: [name, () => ({ ...args, path: `${randomUUID()}.${extension}` })], expected: `.${extension}` };
  },
});

export const TOOLSET_JOBS = [
  {
    name: 'Review, changed files',
    sizes: [30, 300],
    prepare({ user, google }, count) {
      changeTree(user.project, count);
      const finding = { file: 'src/part0/file0.ts', line: 1, severity: 'note', reason: 'A reason.', fix: 'A fix.' };
      google.script(() => JSON.stringify({ findings: [finding] }));
      return { tool: ['gemini_review', {}], command: ['review'], expected: 'A reason.' };
    },
  },
  {
    name: 'Review with misnumbered findings, lines of one file',
    sizes: [4000, 40_000],
    prepare({ user, google }, count) {
      writeFileSync(
        join(user.project, 'a.ts'),
        Array.from({ length: count }, (_, n) => `${source(n + 1, 40).split('\n')[0]}\n`).join(''),
      );
      google.script(({ text }) => {
        const first = Number(/\n(\d+)\|/.exec(text)[1]);
        const findings = Array.from({ length: 20 }, (_, n) => ({
          ...{ file: 'a.ts', line: first + n + 1, quote: `value${first + n} =` },
          ...{ severity: 'note', reason: 'A reason.', fix: 'A fix.' },
        }));
        return JSON.stringify({ findings });
      });
      return {
        tool: ['gemini_review', { files: ['a.ts'] }],
        command: ['review', '--files', 'a.ts'],
        expected: 'a.ts:1: note',
      };
    },
  },
  snippet('dev_summarize_code'),
  snippet('dev_explain_snippet'),
  snippet('dev_generate_comments'),
  snippet('dev_extract_interface'),
  snippet('dev_generate_tests'),
  snippet('dev_refactor_code', { goal: 'Tidy it' }),
  {
    name: '`dev_refactor_code` as a diff, hunks',
    sizes: [300, 3000],
    prepare({ user, google }, count) {
      const lines = Array.from({ length: count * 10 }, (_, n) => `var value${n};\n`);
      writeFileSync(join(user.project, 'a.js'), lines.join(''));
      const hunks = lines.map((line, n) => (n % 10 ? '' : `@@ -${n + 1} @@\n-${line}+${line.replace('var', 'let')}`));
      google.script(() => `--- a/a.js\n+++ b/a.js\n${hunks.join('')}`);
      return { tool: ['dev_refactor_code', { files: ['a.js'], format: 'diff' }], expected: '+let value70;' };
    },
  },
  snippet('dev_translate_code', { target_language: 'Go' }),
  grounded('web_search', { query: 'news' }),
  grounded('web_find_code_example', { query: 'sort a list' }),
  grounded('web_find_library_usage', { library: 'zod' }),
  {
    name: '`gemini_run_code`, bytes of output',
    sizes: [20_000, 200_000],
    prepare({ google }, bytes) {
      google.script(() => ({ code: { code: 'print(1)', output: source(1, bytes) }, text: 'The end.' }));
      return { tool: ['gemini_run_code', { prompt: 'hi' }], expected: 'The end.' };
    },
  },
  media('gemini_image', 'image/png', { prompt: 'A cat' }, 'png'),
  media('gemini_speech', 'audio/L16;codec=pcm;rate=24000', { text: 'Hello' }, 'wav'),
  {
    name: '`gemini_files` upload, bytes',
    sizes: [5e6, 5e7],
    prepare({ user }, bytes) {
      writeFileSync(join(user.project, 'log.txt'), source(1, bytes));
      return { tool: ['gemini_files', { action: 'upload', files: ['log.txt'] }], expected: 'files/' };
    },
  },
  {
    name: '`gemini_caches` create, files of 3 KB',
    sizes: [100, 1000],
    prepare({ user }, count) {
      writeTree(user.project, count, 3000);
      return { tool: ['gemini_caches', { action: 'create', files: ['src'] }], expected: 'cachedContents/' };
    },
  },
  {
    name: '`gemini_stores` add again, unchanged files',
    sizes: [100, 1000],
    async prepare({ user, server }, count) {
      writeTree(user.project, count, 3000);
      const [name] = /fileSearchStores\/[\w-]+/.exec(
        (await server.call('gemini_stores', { action: 'create', label: 'bench' })).text,
      );
      return { tool: ['gemini_stores', { action: 'add', name, files: ['src'] }], expected: 'unchanged' };
    },
  },
  {
    name: 'Batch create, items',
    sizes: [1000, 10_000],
    prepare({ user }, count) {
      writeFileSync(join(user.project, 'in.jsonl'), `${JSON.stringify(source(1, 500))}\n`.repeat(count));
      const command = ['batch', 'create', '--jsonl', 'in.jsonl'];
      return { tool: ['gemini_batch', { action: 'create', jsonl: 'in.jsonl' }], command, expected: 'batches/' };
    },
  },
  {
    name: 'Batch results to a file, items',
    sizes: [1000, 10_000],
    async prepare({ user, server }, count) {
      const prompts = Array(count).fill(source(1, 500));
      const { name } = (await server.call('gemini_batch', { action: 'create', prompts })).meta;
      const args = () => ({ action: 'results', name, output: `${randomUUID()}.jsonl` });
      const before = () => rmSync(join(user.project, 'out.jsonl'), { force: true });
      const command = ['batch', 'results', name, '--output', 'out.jsonl'];
      return { tool: ['gemini_batch', args], command, before, expected: `${count.toLocaleString('en')} results` };
    },
  },
];
