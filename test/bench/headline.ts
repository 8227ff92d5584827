import { setTimeout as sleep } from 'node:timers/promises';
import { errors } from '../emulator/index.ts';
import { api } from './api.ts';
import { contenders, series, withServer } from './contenders.ts';
import { bareAcp, bareNode } from './floors.ts';
import { cpuOf, mb, median, memoryOf, ms, must, repeat, share, spread, timed } from './measure.ts';

const times = (ours: number, theirs: number) => `${Math.round(theirs / ours)}x faster`;

async function eightAtOnce(server) {
  let peak = 0;
  const sampler = setInterval(() => {
    peak = Math.max(peak, memoryOf(server.pid));
  }, 200);
  const wall = await timed(() => Promise.all(Array.from({ length: 8 }, server.ask)));
  clearInterval(sampler);
  return { wall, peak: Math.max(peak, memoryOf(server.pid)) };
}

/** Each yields rows of: measure, ours, our CPU, peer, peer's CPU, floor, ratio. */
export const HEADLINES = {
  async *startup(google) {
    const { ours, mostUsed } = contenders(google);
    const pair = [ours('cli', 'api'), mostUsed()];
    const start = async (contender) => {
      let server;
      const wall = await timed(async () => {
        server = await contender.start();
      });
      const cpu = cpuOf(server.pid);
      await server.close();
      return { wall, cpu };
    };
    // Interleaved, so that a change in the machine's load falls on all alike.
    const rounds = await repeat(21, async () => [
      await start(pair[0]),
      await start(pair[1]),
      await bareNode(pair[0].user.env),
    ]);
    const [mine, theirs] = [0, 1].map((at) => rounds.map((round) => round[at].wall));
    const cpu = (at) => ms(median(rounds.map((round) => round[at].cpu)));
    const floor = `Node ${ms(median(rounds.map((round) => round[2])))}`;
    yield [
      'Spawn to `tools/list`',
      spread(mine),
      cpu(0),
      spread(theirs),
      cpu(1),
      floor,
      share(median(mine), median(theirs)),
    ];

    const idle = (contender) =>
      withServer(contender, async ({ pid }) => {
        // V8 collects garbage once, some seconds after start-up.
        await sleep(12_000);
        const before = cpuOf(pid);
        await sleep(5000);
        return { cpu: cpuOf(pid) - before, memory: memoryOf(pid) };
      });
    const [a, b] = await Promise.all(pair.map(idle));
    yield ['Idle server, over 5 s', mb(a.memory), ms(a.cpu), mb(b.memory), ms(b.cpu), '', share(a.memory, b.memory)];
  },

  async *cli(google) {
    const { ours, mostUsed } = contenders(google);
    const [mine, peer] = [ours('cli'), mostUsed()];
    const first = (contender) => withServer(contender, (server) => series(server, 1));
    const rounds = await repeat(15, async () => [await bareAcp(google, 1, 0), await first(mine), await first(peer)]);
    const cold = `ACP ${ms(median(rounds.map(([bare]) => bare.first)))}`;
    const [firsts, theirs] = [1, 2].map((at) => rounds.map((round) => round[at].walls[0]));
    const [firstCpu, peerCpu] = [1, 2].map((at) => ms(median(rounds.map((round) => round[at].cpu))));
    const [peerBytes, peerCall] = [google.requests.at(-1).bytes, median(theirs)];
    const against = [spread(theirs), peerCpu];
    yield [
      'First question through the CLI',
      spread(firsts),
      firstCpu,
      ...against,
      cold,
      share(median(firsts), peerCall),
    ];

    const warm = (work) =>
      withServer(mine, async (server) => {
        await server.ask();
        await sleep(2000);
        return work(server);
      });
    const spaced = await warm((server) => series(server, 120, 250));
    const bytes = google.requests.at(-1).bytes;
    const acp = median((await bareAcp(google, 30, 250)).took);
    const ratio = `${times(median(spaced.walls), peerCall)}; ${share(median(spaced.walls), acp)} the floor`;
    yield [
      '120 later questions, 250 ms apart',
      spread(spaced.walls),
      ms(spaced.cpu),
      ...against,
      `ACP ${ms(acp)}`,
      ratio,
    ];
    const tight = await warm((server) => series(server, 120));
    yield [
      '120 questions back to back',
      spread(tight.walls),
      ms(tight.cpu),
      ...against,
      '',
      times(median(tight.walls), peerCall),
    ];

    const bursts = await repeat(5, () => warm(eightAtOnce));
    const [wall, peak] = [median(bursts.map((burst) => burst.wall)), Math.max(...bursts.map((burst) => burst.peak))];
    const crowd = await withServer(peer, eightAtOnce);
    const ofOneCall = `${share(wall, peerCall)} of one peer call`;
    yield [
      'Eight at once, warm',
      `${ms(wall)}, ${mb(peak)}`,
      '',
      `${ms(crowd.wall)}, ${mb(crowd.peak)}`,
      '',
      '',
      ofOneCall,
    ];
    yield [
      'Bytes for a one-line question in a workspace',
      String(bytes),
      '',
      String(peerBytes),
      '',
      '',
      share(bytes, peerBytes),
    ];
  },

  api,

  async *failover(google) {
    const { ours } = contenders(google);
    /** From the 429 to the next route's request, on a server's very first question. */
    const gap = (from) => {
      const contender = ours(from, 'api');
      return withServer(contender, async (server) => {
        google.reset();
        google.script(({ via }) =>
          via === 'api' ? undefined : from === 'cli' ? errors.loginQuota() : errors.spendCap(),
        );
        await server.ask();
        await withServer(contender, (second) => second.ask());
        const vias = google.requests.map(({ via }) => via);
        must(vias.join() === `${from},api,api`, vias);
        return google.requests[1].at - google.requests[0].at;
      });
    };
    for (const from of ['cli', 'free']) {
      const gaps = await repeat(9, () => gap(from));
      yield [
        `429 on \`${from}\` to the request on \`api\`, in a fresh process`,
        spread(gaps),
        '',
        'no failover',
        '',
        '',
        '',
      ];
    }
  },

  async *commands(google) {
    const { user } = contenders(google).ours('cli', 'api');
    for (const [args, expected] of [
      [['--help'], 'Usage:'],
      [['doctor'], 'Ready'],
    ]) {
      const run = async () => must((await user.run(args)).stdout.includes(expected), args);
      yield [`\`gemini-mcp ${args}\``, spread(await repeat(21, () => timed(run))), '', '', '', '', ''];
    }
  },
};
