import { tiersOf } from '../config/models.ts';
import type { Settings } from '../config/settings.ts';
import type { Backend } from '../core/backend.ts';
import type { Source } from '../core/events.ts';
import { Failure } from '../core/failure.ts';
import { oneLine } from '../core/format.ts';
import type { Job } from '../core/job.ts';
import type { Request } from '../core/request.ts';
import type { Step } from '../core/toolbox.ts';
import type { AttemptRecord } from '../core/trail.ts';
import type { Redact } from '../telemetry/redact.ts';
import type { Tracer } from '../telemetry/tracing.ts';
import { type Answer, type Carried, runAttempt } from './attempt.ts';
import type { Holds } from './holds.ts';
import type { Ledger } from './ledger.ts';
import { type Candidate, type Choice, isUnbilled, type Plan, plan } from './plan.ts';
import { POLICY } from './policy.ts';
import { Prober } from './prober.ts';
import type { Route } from './route.ts';
import { type Detour, type Leg, travel } from './travel.ts';

export interface Routed extends Answer {
  route: Route;
  steps: Step[];
  sources: Source[];
  detours: Detour[];
}

interface RouterParts {
  /** In the user's order. */
  backends: readonly Backend[];
  settings: Settings;
  holds: Holds;
  ledger: Ledger;
  redact: Redact;
  tracer?: Tracer;
}

/** Finds the routes for a question, and asks it on them. */
export class Router {
  readonly #parts: RouterParts;
  readonly #prober = new Prober();

  constructor(parts: RouterParts) {
    this.#parts = parts;
  }

  candidates(request?: Request): Promise<Candidate[]> {
    return Promise.all(
      this.#parts.backends.map(async (backend) => ({
        id: backend.id,
        probe: await this.#prober.probe(backend),
        tiers: tiersOf(backend.id, this.#parts.settings.models),
        lacks: request && backend.lacks(request),
      })),
    );
  }

  plan(choice: Choice, candidates: readonly Candidate[], now: number): Plan {
    const { holds, ledger } = this.#parts;
    const budgetClosed = candidates.some(isUnbilled) ? ledger.closed(now) : undefined;
    return plan({ choice, candidates, holds: holds.all(), budgetClosed, now });
  }

  /** The routes that would be open if nothing were held or spent. */
  routes(choice: Choice, candidates: readonly Candidate[]): Route[] {
    return plan({ choice, candidates, holds: [], now: 0 }).open;
  }

  backend(id: string): Backend {
    const { backends } = this.#parts;
    const backend = backends.find((candidate) => candidate.id === id);
    if (backend) return backend;
    throw new Failure('invalid', `The backend "${oneLine(id, 40)}" is not in use.`, {
      fix: `Choose one of ${backends.map((known) => known.id).join(', ')}, or add it to GEMINI_MCP_BACKENDS.`,
    });
  }

  async run(request: Request, choice: Choice, job: Job): Promise<Routed> {
    if (choice.backend !== undefined) this.backend(choice.backend);
    const candidates = await this.candidates(request);
    const carried: Carried = { steps: [...request.steps], sources: [], wrote: false };
    const attempt = async (leg: Leg, { open }: Plan): Promise<Routed> => {
      const { route, detours } = leg;
      // Loaded while this attempt is in flight, so that a failover does not wait for it.
      const standIn = open.find((other) => other.backend !== route.backend);
      if (standIn) setImmediate(() => this.backend(standIn.backend).prepare?.());
      job.log(`${detours.length > 0 ? 'Failing over to' : 'Asking'} ${route.backend} (${route.model})`);
      try {
        const answer = await this.#attempt(request, leg, carried, job);
        return { ...answer, route, steps: carried.steps, sources: carried.sources, detours };
      } catch (error) {
        throw carried.wrote && !job.signal.aborted ? afterWrite(Failure.from(error), route) : error;
      }
    };
    const planAt = (now: number) => this.plan(choice, candidates, now);
    const trip = { planAt, attempt, isFinal: () => carried.wrote, progress: () => carried.steps.length };
    return travel(trip, job, this.#parts.holds);
  }

  /** One attempt on one route, whatever its holds. The outcome is recorded in them. */
  tryRoute(request: Request, route: Route, job: Job): Promise<Answer> {
    const leg = { route, repair: false, detours: [], startedAt: Date.now() };
    return this.#attempt(request, leg, { steps: [], sources: [], wrote: false }, job);
  }

  async #attempt(request: Request, leg: Leg, carried: Carried, job: Job): Promise<Answer> {
    const { settings, holds, ledger, redact, tracer } = this.#parts;
    const { route, repair, startedAt } = leg;
    const record: AttemptRecord = { backend: route.backend, model: route.model };
    job.trail.attempts.push(record);
    const attempt = { ...request, steps: [...carried.steps], model: route.model, exact: !route.tier, repair };
    const backend = this.backend(route.backend);
    const isFailover = leg.detours.length > 0;
    try {
      const answer = await runAttempt(attempt, { backend, route, isFailover, job, carried, settings, ledger, tracer });
      holds.record({ route, startedAt }, Date.now());
      return answer;
    } catch (error) {
      const raw = Failure.from(error);
      const failure = new Failure(raw.kind, redact(raw.message), { ...raw, fix: raw.fix && redact(raw.fix) });
      // The caller's own deadline or cancellation says nothing about the route.
      const blamed = job.signal.aborted ? new Failure('cancelled', failure.message) : failure;
      holds.record({ route, startedAt, failure: blamed }, Date.now());
      record.error = `${POLICY[failure.kind].label}: ${oneLine(failure.message, 200)}`;
      job.log(`${route.backend} (${route.model}): ${record.error}`);
      throw failure;
    }
  }
}

function afterWrite(failure: Failure, route: Route): Failure {
  return new Failure(
    failure.kind,
    `${route.backend} (${route.model}) failed after it had begun to act: ${failure.message}`,
    {
      fix: 'It was not asked again, since that could repeat a change. Check the workspace, then ask for what is left.',
    },
  );
}
