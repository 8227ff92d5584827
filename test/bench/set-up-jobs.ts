import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

// The jobs that ask the model nothing, in the form of those in jobs.ts.

const many = (count: number, make) => Array.from({ length: count }, (_, n) => make(n));

function put(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Every run finds the host's file without our entry, adds it, and starts the server as the host would. */
const installing = (host, file, text) => ({
  name: `\`install ${host}\`, projects in its file`,
  sizes: [100, 1000],
  prepare({ user }, count) {
    const content = text(count);
    return { command: ['install', host], before: () => put(join(user.home, file), content), expected: 'answered in' };
  },
});

const configuring = (args, expected) => ({
  name: `\`config ${args[0]}\`, saved roots`,
  sizes: [10, 100],
  prepare({ user }, count) {
    put(join(user.state, 'config.json'), JSON.stringify({ roots: many(count, (n) => `/projects/${n}`) }));
    return { command: ['config', ...args], expected };
  },
});

export const SET_UP_JOBS = [
  {
    name: 'Model list, models',
    sizes: [50, 500],
    prepare({ google }, count) {
      google.models = many(count, (n) => `gemini-model-${n}`);
      return { tool: ['gemini_info', { action: 'list_models' }], command: ['models'], expected: 'gemini-model-7' };
    },
  },
  {
    name: "The CLI's extensions",
    sizes: [10, 100],
    prepare({ user }, count) {
      for (const name of many(count, (n) => `extra-${n}`)) {
        put(
          join(user.home, '.gemini/extensions', name, 'gemini-extension.json'),
          JSON.stringify({ name, version: '1' }),
        );
      }
      return { tool: ['gemini_info', { action: 'list_extensions' }], expected: 'extra-7' };
    },
  },
  installing('claude-code', '.claude.json', (count) => {
    const project = (n) => [
      `/projects/${n}`,
      { allowedTools: [], history: many(20, (m) => ({ display: `Task ${m}` })) },
    ];
    return JSON.stringify({ projects: Object.fromEntries(many(count, project)) }, null, 2);
  }),
  installing('codex', '.codex/config.toml', (count) =>
    many(count, (n) => `[projects."/projects/${n}"]\ntrust_level = "trusted"\n`).join('\n'),
  ),
  configuring(['list'], '/projects/1'),
  configuring(['set', 'model', 'pro'], 'model'),
];
