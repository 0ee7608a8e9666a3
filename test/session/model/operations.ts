import fc from 'fast-check';
import { SqliteConnection } from '../../../src/store/connection.ts';
import type { World } from './world.ts';

/** Does not wait for the session to react, so that the next one can race with it. */
export interface Operation {
  run(world: World): unknown;
  toString(): string;
}

/** One kind of operation, from the values that it is drawn with. It does nothing where it cannot apply. */
export function operation<Value>(
  name: string,
  values: fc.Arbitrary<Value>,
  run: (world: World, value: Value) => unknown,
) {
  return values.map((value): Operation => ({
    run: (world) => run(world, value),
    toString: () => `${name}(${value ?? ''})`,
  }));
}

const nothing = fc.constant(undefined);
export const index = fc.nat(5);
export const nth = <Each>(list: Each[], position: number) => list[position % list.length];

const send = operation('send', fc.constantFrom('next-step', 'after-run'), (world, when) => {
  const id = world.fresh('message');
  const followsQueue = world.rig.pending.some(
    (each) => each.kind === 'user' && each.state !== 'waiting' && each.when === 'after-run',
  );
  void world.rig.say(id, { when });
  if (world.rig.all('accepted').at(-1)?.id !== id) throw new Error(`${id} was not accepted`);
  world.promised.push({ id, kind: 'user', text: id, when: followsQueue ? 'after-run' : when });
});

const resend = operation('resend', index, ({ rig, promised }, position) => {
  const message = nth(promised, position);
  if (message) void rig.say(message.id, { kind: message.kind });
});

const edit = operation('edit', index, (world, position) => {
  const message = nth(world.undelivered(), position);
  if (!message) return;
  message.text = world.fresh('edited');
  void world.rig.send({ type: 'edit', id: message.id, text: message.text });
});

const drop = operation('drop', index, (world, position) => {
  const message = nth(world.undelivered(), position);
  if (!message) return;
  message.dropped = true;
  void world.rig.send({ type: 'drop', id: message.id });
});

/** A tool ends, or else the model replies with this many calls. */
export function takeStep({ rig }: World, calls: number) {
  if (rig.toolCalls.length > 0) return rig.finishTool();
  if (rig.modelCalls.length === 0) return rig.settle();
  return calls > 0 ? rig.callTools(calls) : rig.answer('An answer.');
}

export function finishWork(world: World, position: number) {
  const work = nth(world.work, position);
  if (!work) return;
  world.work = world.work.filter((each) => each !== work);
  void world.rig.end(work.id);
  const id = `${work.id} ended`;
  world.promised.push({ id, kind: 'notice', text: id, when: 'next-step' });
}

const step = operation('step', fc.constantFrom(0, 0, 1, 2), (world, calls) => void takeStep(world, calls));
const fail = operation('fail', nothing, ({ rig }) => rig.modelCalls.shift()?.reject(new Error('refused')));
const finish = operation('finish', index, finishWork);
const begin = operation('begin', fc.constantFrom('agent', 'job', 'service'), (world, kind) => {
  if (world.rig.status.state !== 'working') return;
  const id = world.fresh(kind);
  world.rig.begin(id, kind);
  world.work.push({ id, kind });
});
const interrupt = operation('interrupt', nothing, ({ rig }) => void rig.send({ type: 'interrupt' }));
const release = operation('release', nothing, ({ rig }) => void rig.send({ type: 'release' }));
const compact = operation(
  'compact',
  nothing,
  ({ rig }) => void rig.send({ type: 'slash', name: 'compact', argument: '' }),
);
const crash = operation('crash', nothing, (world) => world.crash());

/** Dies part-way through `act`, between any two of its writes. */
export async function dyingAfter(world: World, writes: number, act: () => Promise<unknown>) {
  const { run } = SqliteConnection.prototype;
  let left = writes;
  SqliteConnection.prototype.run = function (...query) {
    if (left-- <= 0) throw new Error('the process has died');
    return run.apply(this, query);
  };
  await act().finally(() => (SqliteConnection.prototype.run = run));
  world.crash();
}

const crashInStep = operation('crashInStep', fc.nat(8), (world, writes) =>
  dyingAfter(world, writes, () => takeStep(world, writes % 2)),
);

/** A feature joins the test by adding its operations here, and its promises to `World.promised`. */
export const anyOperation = fc.oneof(
  { arbitrary: send, weight: 6 },
  { arbitrary: step, weight: 8 },
  ...[begin, finish].map((arbitrary) => ({ arbitrary, weight: 3 })),
  resend,
  edit,
  drop,
  fail,
  interrupt,
  release,
  compact,
  crash,
  crashInStep,
);
