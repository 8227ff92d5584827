import { isTier, TIERS, type Tier } from '../config/models.ts';
import type { Probe } from '../core/backend.ts';
import { POLICY } from './policy.ts';
import { covers, type Hold, type Route, reopensAt, stateOf } from './route.ts';

export interface Choice {
  /** A tier, or an exact id. */
  model: string;
  /** Pins one backend. */
  backend?: string;
  /** Pins the pool that owns an upload, cache, store or batch. */
  pool?: string;
}

export interface Candidate {
  id: string;
  probe: Probe;
  tiers: Record<Tier, string[]>;
  /** Why it cannot serve this request. */
  lacks?: string;
}

/** Why a backend or route is not open. */
export interface Obstacle {
  /** A few words, for the footer. */
  label: string;
  reason: string;
  fix?: string;
  retryAt?: number;
  /** When the hold ends, which for a long one is after its trial. */
  until?: number;
}

export interface PlanInput {
  choice: Choice;
  /** In the user's order. */
  candidates: readonly Candidate[];
  holds: readonly Hold[];
  /** Set when nothing more may be spent against the failover budget. */
  budgetClosed?: Obstacle;
  now: number;
}

export interface OpenRoute extends Route {
  /** It is held, and this request would be the one trial. */
  trial: boolean;
  /** Routes that would have come first but for a hold, the budget or a broken set-up. */
  passed: Skipped[];
}

export interface Skipped extends Obstacle {
  backend: string;
  model?: string;
}

export interface Plan {
  open: OpenRoute[];
  skipped: Skipped[];
}

const NOT_USABLE = 'not usable';

/** The routes that a request may take, best first, and the reason for each that it may not. Pure. */
export function plan({ choice, candidates, holds, budgetClosed, now }: PlanInput): Plan {
  const { routes, skipped } = routesFor(choice, candidates);
  const open: OpenRoute[] = [];
  const lastResorts: OpenRoute[] = [];
  const passed: Skipped[] = [];
  const unusable = skipped.filter(({ label }) => label === NOT_USABLE);
  const placeOf = (backend: string) => candidates.findIndex(({ id }) => id === backend);
  for (const route of routes) {
    const probe = candidates.find((candidate) => candidate.id === route.backend)?.probe;
    const renewedAt = (probe?.state === 'ready' && probe.renewedAt) || 0;
    const active = holds
      .filter((hold) => covers(hold, route) && stateOf(hold, now) !== 'over')
      // Signing in again answers a rejection of the earlier credentials.
      .filter((hold) => hold.kind !== 'auth' || hold.since >= renewedAt)
      .sort((a, b) => reopensAt(b, now) - reopensAt(a, now));
    const blocking = active.filter((hold) => stateOf(hold, now) !== 'due');
    // A trial may think for minutes or die with its server, so a request with nowhere else to go does not await it.
    const hard = blocking.find((hold) => stateOf(hold, now) === 'resting' && !POLICY[hold.kind].hold?.soft);
    const hold = hard ?? blocking[0];
    const obstacle = (route.budgeted ? budgetClosed : undefined) ?? (hold && obstacleOf(hold, now));
    const broken = unusable.filter(({ backend }) => placeOf(backend) < placeOf(route.backend));
    const entry = { ...route, trial: active.length > blocking.length, passed: [...broken, ...passed] };
    if (!obstacle) {
      open.push(entry);
      continue;
    }
    const closed = { backend: route.backend, model: route.model, ...obstacle };
    passed.push(closed);
    if (hard || obstacle === budgetClosed) skipped.push(closed);
    else lastResorts.push(entry);
  }
  return { open: [...open, ...lastResorts], skipped };
}

/** Billed backends behind one of these are budgeted. A broken one counts: its user does not expect the next one's bill. */
export function isUnbilled({ probe }: Candidate): boolean {
  return probe.state === 'broken' || (probe.state === 'ready' && !probe.billed);
}

function obstacleOf(hold: Hold, now: number): Obstacle {
  return {
    label: POLICY[hold.kind].label,
    reason: hold.reason,
    fix: hold.fix ?? undefined,
    retryAt: reopensAt(hold, now),
    until: hold.until,
  };
}

/** Every route that could serve the choice if nothing were held: tier by tier, and within a tier, backend by backend. */
function routesFor(choice: Choice, candidates: readonly Candidate[]): { routes: Route[]; skipped: Skipped[] } {
  const skipped: Skipped[] = [];
  const able: { candidate: Candidate; standby: boolean; payer: Omit<Route, 'model' | 'tier'> }[] = [];
  for (const [place, candidate] of candidates.entries()) {
    const { id: backend, probe, lacks } = candidate;
    // One that stands by comes after all the others, wherever it is listed.
    const ahead = probe.state === 'ready' && probe.standby ? candidates : candidates.slice(0, place);
    const budgeted = ahead.some(isUnbilled);
    if (choice.backend !== undefined && choice.backend !== backend) continue;
    if (probe.state !== 'ready') {
      const label = probe.state === 'absent' ? 'not set up' : NOT_USABLE;
      skipped.push({ backend, label, reason: probe.detail, fix: probe.fix });
    } else if (lacks) {
      skipped.push({ backend, label: 'cannot serve this request', reason: lacks });
    } else if (choice.pool !== undefined && choice.pool !== probe.pool) {
      skipped.push({ backend, label: 'another key', reason: 'The remote object belongs to another key.' });
    } else {
      const payer = { backend, pool: probe.pool, billed: probe.billed, budgeted: probe.billed && budgeted };
      able.push({ candidate, standby: probe.standby === true, payer });
    }
  }

  const serving = able.some(({ standby }) => !standby) ? able.filter(({ standby }) => !standby) : able;
  for (const { payer } of able.filter((entry) => !serving.includes(entry))) {
    const reason = 'It is set up with a key rather than a login, so it serves only when asked for by name.';
    skipped.push({ backend: payer.backend, label: 'standing by', reason });
  }

  const routes: Route[] = [];
  for (const tier of isTier(choice.model) ? TIERS.slice(TIERS.indexOf(choice.model)) : [undefined]) {
    for (const { candidate, payer } of serving) {
      const { backend, pool, billed, budgeted } = payer;
      for (const model of tier ? candidate.tiers[tier] : [choice.model]) {
        const isRepeat = routes.some((route) => route.pool === pool && route.model === model);
        if (!isRepeat) routes.push({ backend, pool, billed, budgeted, model, tier });
      }
    }
  }
  return { routes, skipped };
}
