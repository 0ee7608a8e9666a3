import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { Registry } from '../../src/host/registry.ts';
import { liveSessions } from '../../src/host/sessions.ts';
import { newSocketPath } from '../../src/host/socket-path.ts';
import { EMPTY_VIEW, reduceView } from '../../src/protocol/session-view.ts';
import { liveHosts } from '../support/hosts.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, lastText } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';

/** A model that echoes, and holds back its answer to "slow" until the test lets it go. */
async function world(script = undefined) {
  const sandbox = createSandbox();
  const slow = Promise.withResolvers<void>();
  const model = await sandbox.useModel(
    script ??
      (async (request) => (
        lastText(request) === 'slow' && (await slow.promise),
        { text: `re ${lastText(request)}` }
      )),
  );
  const hosts = () => liveHosts(sandbox.env);

  function client(flags = {}, env = {}) {
    const each = { events: [], view: EMPTY_VIEW };
    const link = liveSessions({ ...sandbox.env, ...env }).link(
      { flags, workspace: sandbox.workspace },
      (event) => {
        each.events.push(event);
        each.view = reduceView(each.view, event);
      },
      { questions: true, terminal: true },
    );
    onTestFinished(() => link.leave('detach'));
    const texts = () => each.view.items.map(({ text }) => text);
    return Object.assign(each, {
      link,
      texts,
      say: (text) => link.send({ type: 'send', message: { id: text, text } }),
      slash: (name, argument = '') => link.send({ type: 'slash', name, argument }),
      sees: (text) => expect.poll(texts).toContain(text),
    });
  }

  async function working(flags = {}) {
    const first = client(flags);
    first.say('slow');
    await expect.poll(hosts).toMatchObject([{ state: 'working' }]);
    return first;
  }
  return { sandbox, model, hosts, client, working, finish: slow.resolve };
}

test('work goes on after a hang-up, a later client finds it, and an idle host then ends', async () => {
  const { client, hosts, working, finish } = await world();
  const first = await working();
  expect(await first.link.leave('hang-up')).toMatchObject({ running: true });
  const second = client({ resume: first.view.info.id.slice(0, 8) });
  await expect.poll(() => second.view.status.state).toBe('working');
  finish();
  await second.sees('re slow');
  await expect.poll(() => second.view.status.state).toBe('idle');
  expect(await second.link.leave('detach')).toMatchObject({ running: false });
  expect(await hosts()).toEqual([]);
});

test('with no client, a host finishes its work and ends', async () => {
  const { client, hosts, working, finish } = await world();
  const first = await working();
  await first.link.leave('detach');
  finish();
  await expect.poll(hosts).toEqual([]);
  await client({ resume: first.view.info.id }).sees('re slow');
});

test('on_hangup: stop ends the work, unless the user detached or another is watching', async () => {
  const { sandbox, client, working } = await world();
  sandbox.write(locatePaths(sandbox.env).configFile, 'on_hangup: stop');
  const first = await working();
  expect((await first.link.leave('detach')).running).toBe(true);
  const [second, third] = [1, 2].map(() => client({ resume: first.view.info.id }));
  await Promise.all([second.sees('slow'), third.sees('slow')]);
  expect((await second.link.leave('hang-up')).running).toBe(true);
  expect((await third.link.leave('hang-up')).running).toBe(false);
});

test("a question waits for someone to come back, whose login's variables then hold", async () => {
  const { client, hosts } = await world((request) =>
    request.messages.length === 1
      ? call('bash', { command: 'echo "$SSH_AUTH_SOCK:$DISPLAY:$OWN"' })
      : { text: lastText(request) },
  );
  const first = client({}, { SSH_AUTH_SOCK: 'old', DISPLAY: 'old', OWN: 'first' });
  first.say('go');
  await first.link.leave('hang-up');
  await expect
    .poll(hosts)
    .toMatchObject([{ state: 'needs-you', activity: expect.stringContaining('run echo') }]);
  const second = client({ resume: first.view.info.id }, { SSH_AUTH_SOCK: 'new', OWN: 'second' });
  await expect.poll(() => second.view.questions).toHaveLength(1);
  second.link.send({
    type: 'answer',
    id: second.view.questions[0].id,
    answer: { type: 'choice', id: 'once' },
  });
  await second.sees('new::first');
});

test('a killed host is not listed or restarted, until a message needs one', async () => {
  const { sandbox, hosts, working } = await world();
  const first = await working({ approval: 'edits' });
  process.kill((await hosts())[0].pid, 'SIGKILL');
  await expect
    .poll(() => first.events.at(-1))
    .toMatchObject({ type: 'closed', error: expect.stringContaining('Send a message') });
  expect([await hosts(), first.view.status.state]).toEqual([[], 'idle']);
  const registry = new Registry(locatePaths(sandbox.env));
  expect([
    registry.takeCutOff(sandbox.workspace).length,
    registry.takeCutOff(sandbox.workspace).length,
  ]).toEqual([1, 0]);
  first.say('again');
  await first.sees('re again');
  expect(first.view.info.approval).toBe('edits');
});

describe("a run's rules and instructions", () => {
  async function ruled() {
    const made = await world((request) =>
      lastText(request).startsWith('try')
        ? call('bash', { command: 'touch made' })
        : { text: `re ${lastText(request)}` },
    );
    const { sandbox, model, client, hosts } = made;
    const first = client({ allow: ['bash'], deny: ['bash(touch:*)'], appendSystemPrompt: 'Be terse.' });
    first.say('one');
    await first.sees('re one');
    const inForce = () => ({
      denies: lastText(model.requests.at(-1)).includes('bash(touch:*)'),
      instructs: JSON.stringify(model.requests.at(-1)).includes('Be terse.'),
      ran: existsSync(join(sandbox.workspace, 'made')),
    });
    async function crash() {
      process.kill((await hosts())[0].pid, 'SIGKILL');
      await expect.poll(hosts).toEqual([]);
    }
    return { ...made, first, id: first.view.info.id, inForce, crash };
  }
  const ALL = { denies: true, instructs: true, ran: false };

  test('hold when a terminal that came later restarts the host, and in the session that it goes on to', async () => {
    const { client, id, inForce, crash } = await ruled();
    const second = client({ resume: id });
    await second.sees('re one');
    await crash();
    second.say('try');
    await second.sees('Still in force: --allow bash, --deny bash(touch:*), --append-system-prompt');
    await expect.poll(inForce).toEqual(ALL);
    await expect.poll(() => second.view.status.state).toBe('idle');
    second.slash('new');
    await expect.poll(() => second.view.info?.id ?? id).not.toBe(id);
    second.say('try anew');
    await expect.poll(() => second.view.lastRun).toBeDefined();
    expect(inForce()).toEqual(ALL);
  });

  test('hold for a resume after a crash, and end with a resume after that', async () => {
    const { sandbox, id, inForce, crash } = await ruled();
    await crash();
    await sandbox.run(['run', '--yolo', '-r', id, 'try']);
    expect(inForce()).toEqual(ALL);
    await sandbox.run(['run', '--yolo', '-r', id, 'try']);
    expect(inForce()).toEqual({ denies: false, instructs: false, ran: true });
  });

  test('hold for a script whose message comes after an idle host has ended', async () => {
    const { sandbox, first, id, inForce, hosts } = await ruled();
    await first.link.leave('detach');
    await expect.poll(hosts).toEqual([]);
    await sandbox.run(['session', 'send', id, '--wait', 'try']);
    expect(inForce()).toEqual(ALL);
  });
});

test('a message that a dying host never acknowledged arrives once', async () => {
  const { client, hosts } = await world();
  const first = client();
  first.say('one');
  await first.sees('re one');
  const [{ pid, socket }] = await hosts();
  process.kill(pid, 'SIGSTOP');
  first.say('two');
  process.kill(pid, 'SIGKILL');
  await first.sees('re two');
  expect(first.texts()).toEqual(['one', 're one', 'two', 're two']);
  expect(existsSync(socket)).toBe(false);
});

test('clients that resume one session at the same moment share one host', async () => {
  const { client, hosts } = await world();
  const first = client();
  first.say('one');
  await first.sees('re one');
  await first.link.leave('stop');
  const both = ['a', 'b'].map((text) => {
    const each = client({ resume: first.view.info.id });
    each.say(text);
    return each;
  });
  for (const each of both) await Promise.all([each.sees('a'), each.sees('b')]);
  expect(await hosts()).toHaveLength(1);
});

test('/new leaves a working session running, and /resume joins it again', async () => {
  const { hosts, working, finish } = await world();
  const first = await working();
  const { id } = first.view.info;
  first.slash('new');
  first.say('fresh');
  await first.sees('re fresh');
  expect(first.texts()).not.toContain('slow');
  expect(await hosts()).toHaveLength(2);
  first.slash('resume', id);
  await first.sees('slow');
  finish();
  await first.sees('re slow');
  await expect.poll(hosts).toMatchObject([{ id }]);
});

test('a host that cannot start says why, and gives the message back', async () => {
  const { client } = await world();
  const first = client({ resume: 'nonsense' });
  first.say('hello');
  await expect
    .poll(() => first.events.slice(-2))
    .toMatchObject([
      { type: 'rejected', id: 'hello' },
      { type: 'closed', isUsage: true, error: expect.stringContaining('No baton session has the id') },
    ]);
});

test('a watcher hears of changes, and of a host that is killed', async () => {
  const { sandbox, hosts, working } = await world();
  let seen;
  onTestFinished(liveSessions(sandbox.env).watch((sessions) => (seen = sessions)));
  await working();
  await expect.poll(() => seen).toMatchObject([{ title: 'slow', state: 'working', agent: 'baton' }]);
  process.kill((await hosts())[0].pid, 'SIGKILL');
  await expect.poll(() => seen).toEqual([]);
});

test('baton run is listed, holds no key there, and can be stopped', async () => {
  const { sandbox, client, hosts } = await world();
  const run = sandbox.run(['run', 'slow'], { env: { BATON_API_KEY: 'sk-secret-0123456789' } });
  await expect.poll(hosts).toMatchObject([{ state: 'working' }]);
  const [{ id }] = await hosts();
  expect(readFileSync(join(locatePaths(sandbox.env).dataDir, 'live', `${id}.json`), 'utf8')).not.toContain(
    'secret',
  );
  await client({ resume: id }).link.leave('stop');
  expect((await run).exitCode).toBe(130);
});

test('a terminal that is killed leaves the session, and --continue joins it', async () => {
  const { sandbox, hosts, finish } = await world();
  const first = openTerminal(sandbox, ['slow']);
  await expect.poll(hosts).toMatchObject([{ state: 'working' }]);
  const [{ pid }] = await hosts();
  first.kill('SIGKILL');
  const second = openTerminal(sandbox, ['--continue']);
  await second.waitFor('slow');
  finish();
  await second.waitFor('re slow');
  expect(await hosts()).toMatchObject([{ pid }]);
});

test("a socket is in a folder that is the user's alone", () => {
  const { root } = createSandbox();
  const folder = dirname(newSocketPath(root));
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  chmodSync(folder, 0o755);
  expect(() => newSocketPath(root)).toThrow('chmod 700');
});
