// Measures baton beside the other agents on PATH, in interleaved rounds. Linux only.
// Usage: npm run bench -- terminal [--rounds N] [--peers claude,codex|none] [--start-only]

import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { messageOf } from '../src/system/errors.ts';
import { type Contender, installedPeers, prepare } from './terminal/contenders.ts';
import { startBenchModel } from './terminal/model.ts';
import { withPane } from './terminal/pane.ts';
import { printLoad, printTable, type Sample } from './terminal/report.ts';
import { echo, idle, start, stream } from './terminal/steps.ts';

/** Long enough for an agent to finish its first-run chores and fill its caches. */
const WARM_UP_MS = 2500;

function readOptions(): { rounds: number; peers: string[]; startOnly: boolean } {
  const { values } = parseArgs({
    options: {
      rounds: { type: 'string', default: '5' },
      peers: { type: 'string' },
      'start-only': { type: 'boolean', default: false },
    },
  });
  if (!/^[1-9]\d{0,2}$/.test(values.rounds)) throw new Error('--rounds takes a number from 1 to 999.');
  const installed = installedPeers();
  const peers = values.peers === 'none' ? [] : (values.peers?.split(',') ?? installed);
  const missing = peers.find((name) => !installed.includes(name));
  if (missing !== undefined)
    throw new Error(`No agent "${missing}" is on PATH. Choose from: ${[...installed, 'none'].join(', ')}.`);
  return { rounds: Number(values.rounds), peers, startOnly: values['start-only'] };
}

async function compare({ rounds, peers, startOnly }: ReturnType<typeof readOptions>): Promise<void> {
  const model = await startBenchModel();
  const contenders = ['baton', ...peers].map((name) => prepare(name, model.url));
  const samples = new Map(contenders.map(({ name }) => [name, [] as Sample[]]));
  const loads: number[] = [];

  const measure = (contender: Contender): Promise<Sample> =>
    withPane(contender, [], async (pane) => {
      const started = await start(pane);
      if (startOnly) return started;
      return {
        ...started,
        ...(await idle(pane)),
        echoMs: await echo(pane, 20),
        ...(await stream(pane, model)),
      };
    });

  for (const contender of contenders)
    await withPane(contender, [], (pane) => start(pane).then(() => sleep(WARM_UP_MS, {})));
  for (let round = 0; round < rounds; round++) {
    const first = round % contenders.length;
    for (const contender of [...contenders.slice(first), ...contenders.slice(0, first)]) {
      console.error(`round ${round + 1}: ${contender.name}`);
      loads.push(loadavg()[0]!);
      samples.get(contender.name)!.push(await measure(contender));
    }
  }
  printTable(samples);
  printLoad(loads);
}

try {
  await compare(readOptions());
  process.exit();
} catch (error) {
  console.error(messageOf(error));
  process.exit(2);
}
