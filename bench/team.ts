// A lead and seven workers exchange mail while workers are killed. Usage: npm run bench:team [-- MESSAGES]

import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePaths } from '../src/config/paths.ts';
import { startModel } from '../test/support/model-server.ts';
import { call } from '../test/support/script.ts';
import { createTempHome } from '../test/support/temp-home.ts';
import { pick } from './soak/script.ts';
import { audit } from './team/audit.ts';
import { Lead } from './team/lead.ts';
import { timeStarts } from './team/start-up.ts';
import { Traffic, WORKERS } from './team/traffic.ts';

const PINGS = 100;
const MEAN_MESSAGES_PER_KILL = 200;
const CONFIG = `context_window: 32000
team_mode: { max_messages: 1000000, max_turns: 1000000, max_minutes: 600 }
`;

const messages = Number(process.argv[2] ?? 10_000);
if (process.platform !== 'linux' || !Number.isInteger(messages) || messages < 1) {
  console.error('Usage: npm run bench:team [-- MESSAGES]. It needs Linux, where it reads memory from /proc.');
  process.exit(2);
}

const temp = createTempHome('baton-team-');
const paths = locatePaths(temp.env);
const traffic = new Traffic();
const model = await startModel((request) => {
  // The server's own log of requests would fill the memory.
  model.requests.length = 0;
  return traffic.reply(request);
});
Object.assign(temp.env, { BATON_MODEL: 'scripted', BATON_BASE_URL: `${model.url}/v1` });
temp.write(paths.configFile, CONFIG);

function report(what: string, values: number[], unit: string): void {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share: number): string => `${sorted[Math.ceil(sorted.length * share) - 1]?.toFixed(1)} ${unit}`;
  console.log(`${what}: median ${at(0.5)}, p95 ${at(0.95)}, most ${at(1)} (of ${values.length})`);
}

function residentMb(pid: number): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

async function order(lead: Lead, what: Parameters<Traffic['order']>[0]): Promise<void> {
  traffic.order(what);
  lead.say('Go on.');
  await lead.until('the team came to rest', () => traffic.obeyed && lead.atRest);
}

async function timeWakeUps(lead: Lead, when: string): Promise<void> {
  const times: number[] = [];
  for (let ping = 0; ping < PINGS; ping++) {
    await order(lead, () => traffic.ping(pick(WORKERS)));
    times.push(traffic.pingMs);
  }
  report(`Send to an idle worker's model request, ${when}`, times, 'ms');
}

async function flood(lead: Lead): Promise<void> {
  const began = performance.now();
  let kills = 0;
  traffic.budget = messages;
  while (traffic.budget > 0) {
    const killAt = traffic.budget - randomInt(1, MEAN_MESSAGES_PER_KILL * 2);
    lead.say('Go on.');
    await sleep(randomInt(100));
    await lead.until('more mail was sent', () => traffic.budget <= Math.max(killAt, 0) || lead.atRest);
    const alive = lead.workerPids();
    if (alive.length > 0 && process.kill(pick(alive), 'SIGKILL')) kills++;
  }
  // Only the lead's mail restarts a worker that has died.
  const wakeAll = {
    calls: WORKERS.map((to) => ({ name: 'team_send_message', args: { to, body: 'Thanks.' } })),
  };
  do await order(lead, () => wakeAll);
  while (lead.workerPids().length < WORKERS.length || lead.team?.members.some(({ unread }) => unread > 0));
  console.log(`${kills} kills in ${Math.round((performance.now() - began) / 1000)} s`);
}

async function measure(lead: Lead): Promise<void> {
  const members = WORKERS.map((name) => ({ name, prompt: 'Exchange mail.' }));
  await order(lead, () => call('team_create', { name: 'bench', members }));
  await timeWakeUps(lead, 'short histories');
  await flood(lead);
  await timeWakeUps(lead, 'after the flood');
  report('Idle worker, resident', lead.workerPids().map(residentMb), 'MB');
  console.log(`Lead, resident: ${residentMb(lead.pid).toFixed(1)} MB`);
}

try {
  report("Spawn to a child's first model request", await timeStarts(temp), 'ms');
  const lead = new Lead(temp);
  await measure(lead).finally(() => lead.close());
  const { faults, ...counts } = audit(paths.sessionsDb);
  for (const [what, amount] of Object.entries({ ...counts, ...faults })) console.log(`${amount} ${what}`);
  console.log(`Load average: ${loadavg()[0]?.toFixed(1)}`);
  process.exitCode = counts.acknowledged > 0 && Object.values(faults).every((count) => count === 0) ? 0 : 1;
} finally {
  model.stop();
  temp.remove();
}
