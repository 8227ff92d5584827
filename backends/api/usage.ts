import type { GenerateContentResponseUsageMetadata } from '@google/genai/web';
import { NO_USAGE, type Usage } from '../../src/core/events.ts';

const tokens = (count: unknown) => Number(count) || 0;

export function usageOf(counts: GenerateContentResponseUsageMetadata = {}, searches = 0): Usage {
  return {
    input: tokens(counts.promptTokenCount) + tokens(counts.toolUsePromptTokenCount),
    output: tokens(counts.candidatesTokenCount),
    cached: tokens(counts.cachedContentTokenCount),
    thoughts: tokens(counts.thoughtsTokenCount),
    searches,
  };
}

const COUNTS = ['input', 'output', 'cached', 'thoughts', 'searches'] as const;

/** Turns the running totals of one request into what each chunk adds. */
export class Meter {
  readonly #seen = { ...NO_USAGE };
  readonly #queries = new Set<string>();

  advance(counts: GenerateContentResponseUsageMetadata | undefined, queries: string[] = []): Usage | undefined {
    for (const query of queries) if (query) this.#queries.add(query);
    const total = usageOf(counts, this.#queries.size);
    const added = { ...NO_USAGE };
    for (const count of COUNTS) {
      added[count] = Math.max(0, total[count] - this.#seen[count]);
      this.#seen[count] += added[count];
    }
    return COUNTS.some((count) => added[count] > 0) ? added : undefined;
  }
}
