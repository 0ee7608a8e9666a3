import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { openAgent } from '../../src/cli/open-agent.ts';
import { ClientHub } from '../../src/host/hub.ts';
import { eventSchema } from '../../src/protocol/event.ts';
import { EMPTY_VIEW, PROTOCOL_VERSION, reduceView } from '../../src/protocol/session-view.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';

const HELLO = { type: 'hello', version: PROTOCOL_VERSION };
const overTheWire = (value) => JSON.parse(JSON.stringify(value));

/** A client that knows only what crosses a wire. */
function join(hub, hello = HELLO, hear = (_event) => {}) {
  const client = {
    events: [],
    view: EMPTY_VIEW,
    all: (type) => client.events.filter((event) => event.type === type),
  };
  const link = hub.connect((sent) => {
    const event = eventSchema.parse(overTheWire(sent));
    client.events.push(event);
    client.view = reduceView(client.view, event);
    hear(event);
  });
  if (hello) link.send(hello);
  return Object.assign(client, link);
}

async function serve(hub, ...replies) {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(...replies));
  const agent = await openAgent({
    flags: {},
    env: sandbox.env,
    cwd: sandbox.workspace,
    emit: hub.emit,
    terminal: hub.terminal,
    history: () => Promise.reject(new Error('no history')),
  });
  onTestFinished(() => agent.close());
  hub.serve(agent);
}

const say = (client, text, rest = {}) => client.send({ type: 'send', message: { id: text, text, ...rest } });
const approve = (client, id, choice = 'once') =>
  client.send({ type: 'answer', id, answer: { type: 'choice', id: choice } });

test('a client that joins a real session at any event sees what the first one sees', async () => {
  const hub = new ClientHub();
  const late = [];
  const joinedDuring = new Set();
  const first = join(hub, HELLO, (event) => {
    if (event.type === 'snapshot') return;
    const client = join(hub);
    late.push(client);
    if (client.view.reply.text) joinedDuring.add('a reply');
    for (const part of ['questions', 'calls', 'inbox', 'todos', 'work'])
      if (client.view[part].length > 0) joinedDuring.add(part);
    queueMicrotask(() =>
      late.forEach(({ view }) => differences.push(...(isSame(view, first.view) ? [] : [event.type]))),
    );
    if (event.type === 'question') queueMicrotask(() => approve(client, event.question.id));
  });
  const differences = [];
  const isSame = (a, b) =>
    expect.objectContaining(overTheWire(a)).asymmetricMatch(overTheWire(b)) &&
    Object.keys(overTheWire(a)).length === Object.keys(overTheWire(b)).length;
  await serve(
    hub,
    {
      reasoning: 'Hm.',
      text: 'First a plan.',
      chunk: 3,
      chunkMs: 1,
      ...call('todo_write', { todos: [{ text: 'Build', status: 'pending' }] }),
    },
    call('bash', { command: 'touch a; echo built' }),
    call('bash', { command: 'tail -f /dev/null', service: true }),
    'Built.',
    'And that too.',
  );
  say(first, 'build');
  say(first, 'then this', { when: 'after-run' });
  await expect.poll(() => first.view.lastRun?.outcome).toBe('done');
  expect(differences).toEqual([]);
  expect([...joinedDuring].toSorted()).toEqual(['a reply', 'calls', 'inbox', 'questions', 'todos', 'work']);
});

test('whatever happens and whenever clients join, they agree', () => {
  const id = fc.constantFrom('a', 'b', 'c');
  const info = { id: 's', title: '', workspace: '/', agent: 'baton', approval: 'prompt' };
  const item = (fields) => ({ type: 'item', item: { id: 'i', at: 0, ...fields } });
  const events = fc.oneof(
    { weight: 1, arbitrary: fc.constant({ type: 'session', info, items: [], earlier: 3 }) },
    ...[
      fc.record({
        type: fc.constant('delta'),
        channel: fc.constantFrom('text', 'reasoning'),
        text: fc.string(),
      }),
      fc.constantFrom(
        { type: 'delta-reset' },
        { type: 'run-end', outcome: 'failed', error: 'No.' },
        { type: 'team' },
        item({ type: 'assistant', text: 'So.', calls: [] }),
      ),
      id.map((id) => ({ type: 'tool-start', call: { id, name: 'bash', args: {}, title: id } })),
      id.map((callId) => ({ type: 'tool-progress', callId, tail: callId })),
      id.map((callId) => item({ type: 'tool', callId, name: 'bash', title: '', status: 'ok', output: '' })),
      id.map((id) => ({
        type: 'question',
        question: { id, kind: 'choice', title: id, choices: [{ id, label: id }] },
      })),
      id.map((id) => ({ type: 'question-closed', id })),
      fc.constantFrom('idle', 'working').map((state) => ({ type: 'status', status: { state } })),
      fc.constantFrom('join', 'hello again'),
    ].map((arbitrary) => ({ weight: 40, arbitrary })),
  );
  const property = fc.property(fc.array(events, { maxLength: 500, size: 'max' }), (steps) => {
    const hub = new ClientHub();
    const [first, ...late] = [join(hub, null)];
    for (const step of steps) {
      if (step === 'join') late.push(join(hub));
      else if (step === 'hello again') late.at(-1)?.send(HELLO);
      else hub.emit(step);
      if (late.length > 0) expect(late.at(-1).view).toEqual(first.view);
    }
    for (const client of late) expect(client.view).toEqual(first.view);
  });
  fc.assert(property, { seed: 14, numRuns: 20 });
});

test('the first answer wins, and the others see the question close', async () => {
  const hub = new ClientHub();
  const [one, other] = [join(hub), join(hub)];
  await serve(hub, call('bash', { command: 'touch a' }), 'So be it.');
  say(one, 'go');
  await expect.poll(() => other.view.questions).toHaveLength(1);
  const [{ id }] = other.view.questions;
  approve(other, id, 'no');
  approve(one, id);
  await expect.poll(() => one.view.lastRun).toBeDefined();
  expect(one.view.questions).toEqual([]);
  expect(one.view.items.find(({ type }) => type === 'tool').status).toBe('denied');
});

test('a command with an id gets its result, which no other client sees', async () => {
  const hub = new ClientHub();
  const [one, other, old] = [join(hub), join(hub), join(hub, null)];
  await serve(hub);
  one.send({ type: 'slash', name: 'new', argument: '', requestId: '1' });
  other.send({ type: 'slash', name: 'nonsense', argument: '', requestId: '1' });
  await expect
    .poll(() => [one, other].map((client) => client.all('result')))
    .toEqual([
      [{ type: 'result', requestId: '1' }],
      [{ type: 'result', requestId: '1', error: expect.stringContaining('no /nonsense') }],
    ]);
  expect([...old.all('result'), ...old.all('snapshot')]).toEqual([]);
});

test('each client sees the work that it watches', () => {
  const hub = new ClientHub();
  const commands = [];
  hub.serve({ send: (command) => commands.push(command) });
  const clients = ['job-1', 'job-2'].map((id) => {
    const client = join(hub);
    client.send({ type: 'watch-work', id });
    return client;
  });
  expect(commands.at(-1).ids).toEqual(['job-1', 'job-2']);
  hub.emit({ type: 'work-view', id: 'job-2', view: { items: [], text: '' } });
  expect(clients.map((client) => client.all('work-view').length)).toEqual([0, 1]);
});

test('a launch goes to the client that asked, and ends with its answer or its leaving', async () => {
  const hub = new ClientHub();
  const launch = { command: 'claude', args: [], cwd: '/' };
  const [asker, other] = [1, 2].map(() => join(hub, { ...HELLO, terminal: true }));
  asker.send({ type: 'slash', name: 'takeover', argument: '' });
  const cancel = new AbortController();
  const running = hub.terminal.run(launch, cancel.signal);
  const [{ id }] = asker.all('launch');
  cancel.abort();
  expect(asker.all('launch-cancelled')).toEqual([{ type: 'launch-cancelled', id }]);
  other.send({ type: 'launch-ended', id, exitCode: 9 });
  asker.send({ type: 'launch-ended', id, exitCode: 3 });
  expect(await running).toEqual({ exitCode: 3 });

  const again = hub.terminal.run(launch);
  await asker.close();
  expect(await again).toEqual({ signal: 'SIGHUP' });
  expect(other.all('launch')).toEqual([]);
});

test('every client follows a rewind, and only the one that asked gets the prompt', async () => {
  const hub = new ClientHub();
  const [asker, other] = [join(hub), join(hub)];
  await serve(hub, 'One.', 'Two.');
  for (const [ended, text] of ['first', 'second'].entries()) {
    say(asker, text);
    await expect.poll(() => asker.all('run-end').length).toBe(ended + 1);
  }
  asker.send({ type: 'slash', name: 'rewind', argument: '' });
  for (const [asked, id] of ['second', 'conversation'].entries()) {
    await expect.poll(() => asker.all('question').length).toBe(asked + 1);
    asker.send({
      type: 'answer',
      id: asker.all('question')[asked].question.id,
      answer: { type: 'choice', id },
    });
  }
  await expect.poll(() => asker.all('draft')).toEqual([{ type: 'draft', text: 'second' }]);
  expect(other.all('draft')).toEqual([]);
  expect(other.view.items.filter(({ type }) => type === 'user')).toMatchObject([{ text: 'first' }]);
});
