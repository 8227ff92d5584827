// Runs the CLI's tests on the oldest Gemini CLI that the driver accepts. `--quick` runs only the contract.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { execa } from 'execa';
import { OLDEST_VERSION } from '../../backends/cli/setup.ts';

const prefix = resolve('.cache', `gemini-cli-${OLDEST_VERSION}`);
const bin = resolve(prefix, 'node_modules/@google/gemini-cli/bundle/gemini.js');
const run = execa({ stdio: 'inherit', preferLocal: true, env: { TEST_GEMINI_BIN: bin } });

// npm writes the lock file last, so an install that was interrupted is made again.
if (!existsSync(resolve(prefix, 'package-lock.json'))) {
  await run`npm install --prefix ${prefix} --ignore-scripts --no-audit --no-fund @google/gemini-cli@${OLDEST_VERSION}`;
}
console.log(`Testing with Gemini CLI ${OLDEST_VERSION}`);
await run`vitest run test/backends/contract.test.ts -t ${'the cli driver'}`;
if (!process.argv.includes('--quick')) {
  await run`vitest run test/backends/cli`;
  const files = ['features', 'schema', 'acting'].map((name) => `test/e2e/${name}.test.ts`);
  await run`vitest run ${files} -t ${'on cli|letting Gemini act'}`;
}
