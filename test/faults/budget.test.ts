import { expect, test } from 'vitest';
import { useWorld } from '../support/world.ts';

const { google, user } = await useWorld();

test('a long answer is not continued past the budget, and what was paid for is kept', async () => {
  const server = await user(['free', 'api'], { env: { GEMINI_MCP_FAILOVER_BUDGET: '0.9' } }).connect();
  // About half a dollar each.
  google.script(() => ({ text: 'More. ', finishReason: 'CONTINUATION', usage: { candidatesTokenCount: 65_536 } }));
  const { answer, footer } = await server.query('Go on', { backend: 'api' });
  expect(google.requests).toHaveLength(2);
  expect(answer).toBe('More. More. ');
  expect(footer).toMatch(/CUT OFF.*failover budget/);
});
