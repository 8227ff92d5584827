import { setTimeout as sleep } from 'node:timers/promises';
import { contenders, series, withServer } from './contenders.ts';
import { bareFetch } from './floors.ts';
import { cpuOf, median, ms, repeat, share, spread } from './measure.ts';

/** A row from rounds, each of which holds our samples and the peer's. */
function row(name: string, rounds, floor = '') {
  const [mine, theirs] = [0, 1].map((at) => rounds.flatMap((round) => round[at].walls));
  const cpu = (at) => ms(median(rounds.map((round) => round[at].cpu)));
  return [name, spread(mine), cpu(0), spread(theirs), cpu(1), floor, share(median(mine), median(theirs))];
}

/** The peer asks Google a question of its own as it starts, so a first answer is timed from the spawn. */
function firstAnswer(contender) {
  const began = performance.now();
  return withServer(contender, async ({ ask, pid }) => {
    await ask();
    return { walls: [performance.now() - began], cpu: cpuOf(pid) };
  });
}

/** Both are measured in turn, and go first by turns. */
async function round(pair, nth: number, measure) {
  const results = [];
  for (const at of nth % 2 ? [1, 0] : [0, 1]) results[at] = await measure(pair[at]);
  return results;
}

/** Questions through the API, beside the fastest peer. */
export async function* api(google) {
  const { ours, fastest } = contenders(google);
  async function withPair(skipped: number, work) {
    const pair = [await ours('api').start(), await fastest().start()];
    await repeat(skipped, () => repeat(2, (at) => pair[at].ask()));
    // The peer's first `fetch` sets off a compilation in the background, which would slow whoever came next.
    await sleep(500);
    const rounds = await work(pair);
    await Promise.all(pair.map((server) => server.close()));
    return rounds;
  }

  const users = [ours('api'), fastest()];
  yield row('Spawn to the first API answer', await repeat(21, (nth) => round(users, nth, firstAnswer)));

  const fetches = await bareFetch(google, 4000);
  // Node optimises code only once it has run often, so a fresh server and a busy one differ.
  for (const [skipped, counted, servers] of [
    [1, 30, 30],
    [3000, 1000, 4],
  ]) {
    const inTens = (nth) => (pair) => repeat(counted / 10, (turn) => round(pair, nth + turn, (one) => series(one, 10)));
    const rounds = await repeat(servers, (nth) => withPair(skipped, inTens(nth)));
    const floor = `fetch ${ms(median(fetches.slice(skipped, skipped + counted)))}`;
    yield row(`API questions ${skipped + 1} to ${skipped + counted}, saved`, rounds.flat(), floor);
  }

  // Long enough for our probes and resolved folders to have expired, as they have when a person is asking.
  const apart = (pair) => repeat(15, () => round(pair, 0, (one) => series(one, 1, 1250)));
  yield row('API questions 2.5 s apart, saved', (await repeat(2, () => withPair(1, apart))).flat());
}
