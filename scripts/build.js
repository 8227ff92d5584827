import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'rolldown';
import { licencesOf } from './licences.js';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

const options = {
  platform: 'node',
  transform: { target: 'node20.19' },
  // Only packages that carry a native binary are installed beside the bundle.
  external: Object.keys(manifest.dependencies),
  resolve: {
    alias: {
      // Its default entry loads its own files in a way that a bundler cannot follow.
      'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
      // The Node variant loads Ajv at start-up, to validate elicitations that we never make.
      '@modelcontextprotocol/server/_shims': resolve('node_modules/@modelcontextprotocol/server/dist/shimsBrowser.mjs'),
    },
  },
  output: {
    dir: 'dist',
    // Node starts sooner on CommonJS than on modules. Each `import()` of the source becomes a file loaded on first use.
    format: 'cjs',
    // The source is modules, which are strict without saying so.
    strict: true,
    minify: true,
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
  },
};

rmSync('dist', { recursive: true, force: true });
// Built apart, so that what the thread shares with the server does not become more files to load at start-up.
const bundles = await build(
  ['src/commands/main.ts', 'src/consult/schema-check.ts'].map((input) => ({ ...options, input })),
);
const files = bundles.flatMap(({ output }) => output).flatMap((chunk) => chunk.moduleIds ?? []);
writeFileSync('dist/THIRD-PARTY-LICENCES.txt', licencesOf(files));
