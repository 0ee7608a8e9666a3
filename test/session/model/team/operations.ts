import fc from 'fast-check';
import { LEAD } from '../../../../src/protocol/team.ts';
import { anyOperation, index, nth, operation, takeStep } from '../operations.ts';
import type { World } from '../world.ts';
import { TASKS, WORKERS } from './crew.ts';

type Call = [name: string, args: Record<string, unknown>];

const EVERYONE = [LEAD, ...WORKERS];

const anyone = fc.constantFrom(...EVERYONE);
const worker = fc.constantFrom(...WORKERS);

/** The model's reply to that participant, if it has been asked for one. */
function reply(world: World, name: string, ...calls: Call[]) {
  const rig = name === LEAD ? world.rig : world.crew?.workers.find((each) => each.name === name)?.rig;
  rig?.modelCalls.shift()?.resolve({
    text: calls.length > 0 ? '' : 'An answer.',
    calls: calls.map(([tool, args]) => ({ id: world.fresh('call'), name: tool, args })),
    truncated: false,
  });
}

const letter = (world: World, from: string, to: string): Call => [
  'team_send_message',
  { to, body: `[${world.fresh(from)}]` },
];

const mail = operation(
  'mail',
  fc.tuple(anyone, fc.array(anyone, { minLength: 1, maxLength: 3 })),
  (world, [from, recipients]) => reply(world, from, ...recipients.map((to) => letter(world, from, to))),
);
const broadcast = operation('broadcast', anyone, (world, from) =>
  reply(world, from, letter(world, from, '*')),
);
const pull = operation('pull', anyone, (world, name) => reply(world, name, ['team_read_messages', {}]));
const peek = operation('peek', anyone, (world, name) =>
  reply(world, name, ['team_read_messages', { mark_read: false }]),
);
const claim = operation('claim', fc.tuple(worker, fc.constantFrom(...TASKS)), (world, [name, taskId]) =>
  reply(world, name, ['team_task_update', { taskId, status: 'claimed' }]),
);
const memberStep = operation('memberStep', worker, (world, name) => reply(world, name));
const memberCrash = operation('memberCrash', index, ({ crew }, position) =>
  crew?.crash(nth(crew.workers, position)!),
);

/** Moves only a few lines, and then one side dies with the rest in the pipes. */
const crashInExchange = operation(
  'crashInExchange',
  fc.tuple(anyone, anyone, anyone, fc.nat(12)),
  async (world, [from, to, victim, lines]) => {
    reply(world, from, letter(world, from, to), letter(world, from, '*'));
    for (let line = 0; line < lines; line++) {
      await world.rig.settle();
      for (const each of world.crew?.workers ?? []) each.carry(1);
    }
    if (victim === LEAD) world.crash();
    else world.crew?.crash(nth(world.crew.workers, WORKERS.indexOf(victim))!);
  },
);

/** The lead's own operations bring compaction, interrupts and crashes. */
export const anyTeamOperation = fc.oneof(
  { arbitrary: anyOperation, weight: 12 },
  { arbitrary: mail, weight: 6 },
  ...[broadcast, pull, claim, memberStep, crashInExchange].map((arbitrary) => ({ arbitrary, weight: 2 })),
  peek,
  memberCrash,
);

async function order(world: World, ...calls: Call[]) {
  await world.rig.say(world.fresh('order'));
  reply(world, LEAD, ...calls);
  await world.settle();
}

export async function foundTeam(world: World) {
  await order(world, [
    'team_create',
    { name: 'crew', members: WORKERS.map((name) => ({ name, prompt: 'Work.' })) },
  ]);
  await order(world, ...TASKS.map((subject): Call => ['team_task_create', { subject }]));
}

/** Has the lead restart those that died, and lets everyone finish. */
export async function drainTeam(world: World) {
  const { crew, rig } = world;
  if (!crew) return;
  await order(world, ...WORKERS.map((to) => letter(world, LEAD, to)));
  while (crew.working.length > 0 || rig.status.state === 'working') {
    for (const name of WORKERS) reply(world, name);
    await takeStep(world, 0);
    await world.settle();
  }
}
