import { costOf } from '../config/prices.ts';
import type { Settings } from '../config/settings.ts';
import type { Usage } from '../core/events.ts';
import { Failure } from '../core/failure.ts';
import { dollars, localTime } from '../core/format.ts';
import type { Store } from '../state/store.ts';
import type { Obstacle } from './plan.ts';
import type { Route } from './route.ts';

export interface Counts {
  requests: number;
  failures: number;
  /** Answers that were given here because another route had failed or was held. */
  failovers: number;
}

export interface UsageRow extends Usage, Counts {
  day: string;
  backend: string;
  model: string;
  cost: number;
}

const ADD = `
  INSERT INTO usage VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET
  ${['requests', 'failures', 'failovers', 'input', 'output', 'cached', 'thoughts', 'searches', 'cost', 'budgeted']
    .map((column) => `${column} = ${column} + excluded.${column}`)
    .join(', ')}`;

/** What was used, by local day, backend and model; and the failover budget that is measured against it. */
export class Ledger {
  readonly #store: Store;
  readonly #settings: Settings;

  constructor(store: Store, settings: Settings) {
    this.#store = store;
    this.#settings = settings;
  }

  cost(route: Route, usage: Usage): number {
    return route.billed ? costOf(route.model, usage, this.#settings.prices) : 0;
  }

  add(route: Route, usage: Usage, cost: number, counts: Partial<Counts>, now: number): void {
    const { requests = 0, failures = 0, failovers = 0 } = counts;
    const { input, output, cached, thoughts, searches } = usage;
    const key = [dayOf(now), route.backend, route.model];
    const amounts = [requests, failures, failovers, input, output, cached, thoughts, searches];
    this.#store.stage((db) => db.run(ADD, ...key, ...amounts, cost, route.budgeted ? cost : 0));
  }

  /** Rows of the last `days` days, today included, oldest first. */
  rows(days: number, now: number): UsageRow[] {
    const first = new Date(now);
    first.setDate(first.getDate() - days + 1);
    const columns =
      'day, backend, model, requests, failures, failovers, input, output, cached, thoughts, searches, cost';
    return this.#store.read((db) =>
      db.all<UsageRow>(`SELECT ${columns} FROM usage WHERE day >= ? ORDER BY 1, 2, 3`, dayOf(first.getTime())),
    );
  }

  budget(now: number): { limit: number; spent: number; left: number } {
    const sql = 'SELECT total(budgeted) AS spent FROM usage WHERE day = ?';
    const spent = this.#store.read((db) => db.get<{ spent: number }>(sql, dayOf(now)))?.spent ?? 0;
    const limit = this.#settings.failoverBudget;
    return { limit, spent, left: Math.max(0, limit - spent) };
  }

  /** Throws unless the budget allows a request on the route now, and its cost can be written down. */
  requireOpen(route: Pick<Route, 'budgeted'>, now: number): void {
    if (!route.budgeted) return;
    this.#store.tryWriting();
    const closed = this.closed(now);
    if (closed) throw new Failure('budget', closed.reason, { fix: closed.fix });
  }

  /** Why nothing more may be spent against the budget, if so. */
  closed(now: number): Obstacle | undefined {
    const { limit, left } = this.budget(now);
    const fault = this.#store.fault;
    if (fault) return { label: 'spending cannot be counted', reason: fault.message, fix: fault.fix };
    if (left > 0) return undefined;
    const fix = 'To spend more, raise GEMINI_MCP_FAILOVER_BUDGET (dollars a day).';
    if (limit === 0) return { label: 'billing not allowed', reason: 'The failover budget is 0.', fix };
    const reason = `Today's failover budget of ${dollars(limit)} is spent.`;
    return { label: 'budget spent', reason, fix, retryAt: new Date(now).setHours(24, 0, 0, 0) };
  }
}

function dayOf(at: number): string {
  return localTime(at).slice(0, 10);
}
