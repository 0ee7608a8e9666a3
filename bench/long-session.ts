// Resumes and attaches to 5,000 messages, then watches memory over 1,000 turns. Linux only. Usage: npm run bench -- long-session [--start-only]

import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePaths } from '../src/config/paths.ts';
import { Store } from '../src/store/store.ts';
import { startModel } from '../test/support/model-server.ts';
import { type Contender, holdSession, prepare } from './terminal/contenders.ts';
import { section } from './terminal/model.ts';
import { type Pane, withPane } from './terminal/pane.ts';
import { printLoad, printTable, type Sample } from './terminal/report.ts';
import { echo, start } from './terminal/steps.ts';
import { residentMb } from './terminal/usage.ts';

const MESSAGES = 5000;
const ROUNDS = 5;
const TURNS = 1000;
const MODEL_NAME = 'scripted';

function storeLongSession({ temp }: Contender): string {
  const store = new Store(locatePaths(temp.env).sessionsDb);
  const record = store.create({ workspace: temp.workspace, agent: 'baton' });
  record.rename('A long session');
  record.atomically(() => {
    for (let n = 1; n <= MESSAGES / 2; n++) {
      record.items.append({ type: 'user', id: `u${n}`, at: Date.now(), text: `Question ${n}` });
      record.items.append({
        type: 'assistant',
        id: `a${n}`,
        at: Date.now(),
        text: `${section(n)}Answer ${n}.`,
        calls: [],
      });
    }
  });
  record.close();
  store.close();
  return record.header.id;
}

async function open(pane: Pane, sign: string): Promise<Sample> {
  const [started, shownAt] = await Promise.all([start(pane), pane.shown(sign)]);
  return {
    ...started,
    sessionMs: shownAt - pane.startedAt,
    echoMs: await echo(pane, 20),
    idleMb: residentMb(pane.pid),
  };
}

async function converse(pane: Pane): Promise<Sample> {
  await pane.shown(MODEL_NAME);
  for (let turn = 1; turn <= TURNS; turn++) {
    pane.type(`Question ${turn}?`);
    await pane.shown(`Question ${turn}?`);
    pane.type('\r');
    await pane.shown(`Answer ${turn}.`);
    if (turn % 100 === 0) console.log(`After ${turn} turns: ${residentMb(pane.pid).toFixed(0)} MB`);
  }
  return {};
}

const model = await startModel(({ messages }) => {
  model.requests.length = 0;
  const turn = Number(/Question (\d+)\?/.exec(messages.at(-1)?.text ?? '')?.[1] ?? 0);
  return { text: `${section(turn)}Answer ${turn}.`, chunk: 1000 };
});
const baton = prepare('baton', model.url);
const id = storeLongSession(baton);
const resume = ['--resume', id];
const loads: number[] = [];
const [empty, resumed, attached]: [Sample[], Sample[], Sample[]] = [[], [], []];

// Fills the code cache.
await withPane(baton, resume, () => sleep(3000, {}));
for (let round = 0; round < ROUNDS; round++) {
  loads.push(loadavg()[0]!);
  empty.push(await withPane(baton, [], (pane) => open(pane, MODEL_NAME)));
  resumed.push(await withPane(baton, resume, (pane) => open(pane, `Answer ${MESSAGES / 2}.`)));
  const link = await holdSession(baton, { resume: id });
  await sleep(1000);
  attached.push(await withPane(baton, resume, (pane) => open(pane, `Answer ${MESSAGES / 2}.`)));
  await link.leave('stop');
}
printTable(
  new Map([
    ['empty', empty],
    [`${MESSAGES} messages, resumed`, resumed],
    ['attached', attached],
  ]),
);
console.log();
if (!process.argv.includes('--start-only')) await withPane(baton, [], converse);
printLoad([...loads, loadavg()[0]!]);
process.exit();
