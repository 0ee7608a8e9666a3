import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openSettings } from '../../src/config/live-settings.ts';
import { locatePaths } from '../../src/config/paths.ts';
import { withHeartbeat } from '../../src/host/heartbeat.ts';
import { listRemote } from '../../src/host/machines.ts';
import { liveSessions } from '../../src/host/sessions.ts';
import { EMPTY_VIEW, reduceView } from '../../src/protocol/session-view.ts';
import { selfCommand } from '../../src/system/program.ts';
import { liveHosts } from '../support/hosts.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, lastText } from '../support/script.ts';

/** Two homes. The launcher prints a banner, records what crosses, and fails while the file `down` exists. */
async function world(others = {}) {
  const [near, far] = [createSandbox(), createSandbox()];
  const slow = Promise.withResolvers<void>();
  await far.useModel(async (request) => {
    const text = lastText(request);
    if (text === 'slow') await slow.promise;
    return text === 'ask'
      ? call('bash', { command: 'touch asked && echo ran' })
      : { text: `re ${text.trim()}` };
  });
  const file = (name) => join(far.root, name);
  far.standIn('baton', `#!/bin/sh\nexec node ${selfCommand().args[0]} "$@"`);
  const variables = Object.entries(far.env).map(([name, value]) => `${name}=${value}`);
  const script = `[ -e ${file('down')} ] && echo 'no route' >&2 && exit 255
    echo $$ > ${file('pid')}; env > ${file('env')}; printf Welcome; cd ${far.workspace}
    tee -a ${file('crossed')} | env -i ${variables.join(' ')} "$@"`;
  const machines = { box: { launcher: ['sh', '-c', script, 'sh'] }, ...others };
  near.write(locatePaths(near.env).configFile, JSON.stringify({ machines }));
  const sessions = liveSessions({ ...near.env, BATON_API_KEY: 'near-secret-key', DISPLAY: 'near-display' });

  function client(target = {}) {
    const each = { events: [], view: EMPTY_VIEW };
    const emit = (event) => (each.events.push(event), (each.view = reduceView(each.view, event)));
    const link = sessions.link({ flags: {}, machine: 'box', ...target }, emit, {
      questions: true,
      terminal: true,
    });
    onTestFinished(() => link.leave('detach'));
    const texts = () => each.view.items.map(({ text }) => text);
    return Object.assign(each, {
      link,
      texts,
      say: (text) => link.send({ type: 'send', message: { id: text, text } }),
      sees: (text) => expect.poll(texts).toContainEqual(expect.stringContaining(text)),
    });
  }
  const signal = (name) => process.kill(-Number(readFileSync(file('pid'), 'utf8')), name);
  return {
    near,
    far,
    file,
    sessions,
    client,
    signal,
    finish: slow.resolve,
    cut: () => (far.write(file('down'), ''), signal('SIGKILL')),
    mend: () => rmSync(file('down')),
  };
}

test('a session starts in the far folder, and no key, server or login crosses', async () => {
  const { near, far, file, client } = await world();
  const user = client({ flags: { baseUrl: 'http://127.0.0.1:1/near-url', model: 'near-model' } });
  user.say('hi');
  await user.sees('re hi');
  expect(user.view.info.workspace).toBe(far.workspace);
  expect(far.read(file('crossed'))).toContain('"terminal":false');
  expect(far.read(file('crossed'))).not.toContain('near-');
  expect(far.read(file('env'))).not.toContain('near-secret');
  expect(await listRemote(near.env, expect.unreachable)).toMatchObject([
    { id: user.view.info.id, machine: 'box' },
  ]);
  expect(await user.link.leave('detach')).toMatchObject({ running: false });
});

test('rules hold when another client restarts a far host', async () => {
  const { far, client } = await world();
  const first = client({ flags: { deny: ['bash(touch:*)'] } });
  first.say('hi');
  await first.sees('re hi');
  const second = client({ flags: { resume: first.view.info.id } });
  await second.sees('re hi');
  process.kill((await liveHosts(far.env))[0].pid, 'SIGKILL');
  second.say('ask');
  await second.sees('bash(touch:*)');
  await expect.poll(() => second.view.items.find(({ type }) => type === 'tool')?.status).toBe('denied');
});

test('a folder is found on the far side, and a wrong folder or machine is named', async () => {
  const { far, client } = await world();
  const [home, lost, unknown] = [{ workspace: '~' }, { workspace: 'nope' }, { machine: 'bax' }].map(client);
  await expect.poll(() => home.view.info?.workspace).toBe(far.home);
  await expect.poll(() => lost.events.at(-1)?.error).toContain(`no folder ${far.workspace}/nope`);
  await expect.poll(() => unknown.events.at(-1)?.error).toContain('The machines are: box');
});

test('work that ends while the link is down is shown, and a message typed meanwhile arrives once', async () => {
  const { far, client, cut, mend, finish } = await world();
  const user = client();
  user.say('slow');
  await user.sees('slow');
  cut();
  await user.sees('Reconnecting');
  finish();
  await expect.poll(() => liveHosts(far.env)).toEqual([]);
  user.say('next');
  mend();
  await user.sees('re next');
  expect(user.events.filter(({ type }) => type === 'session').length).toBeLessThan(2);
  expect(user.texts().filter((text) => !text.includes('Reconnected to box'))).toEqual([
    'slow',
    're slow',
    'next',
    're next',
  ]);
});

test('an answer that a dead link swallowed is given again, and a slash command is reported', async () => {
  const { far, client, signal } = await world();
  const user = client();
  user.say('ask');
  await expect.poll(() => user.view.questions).toHaveLength(1);
  signal('SIGSTOP');
  user.link.send({ type: 'answer', id: user.view.questions[0].id, answer: { type: 'choice', id: 'once' } });
  user.link.send({ type: 'slash', name: 'compact', argument: '' });
  signal('SIGKILL');
  await user.sees('re ran');
  expect(existsSync(join(far.workspace, 'asked'))).toBe(true);
  expect(JSON.stringify(user.events)).toContain('/compact may not have arrived');
});

test('an empty session is replaced after a drop, and leaving a dead link hands messages back', async () => {
  const { far, client, cut, mend } = await world();
  const user = client();
  await expect.poll(() => user.view.info).toBeDefined();
  cut();
  await expect.poll(() => liveHosts(far.env)).toEqual([]);
  mend();
  user.say('hi');
  await user.sees('re hi');
  cut();
  user.say('late');
  expect(await user.link.leave('stop')).toMatchObject({
    unsent: ['late'],
    notes: expect.stringContaining('not stopped'),
  });
});

test('machines that hang, prompt or lack baton are named, and hold up no other', async () => {
  const sh = (script) => ({ launcher: ['sh', '-c', script] });
  const { near, sessions, client } = await world({
    hangs: sh('sleep 60'),
    prompts: sh('read password < /dev/tty'),
    old: sh(`echo "error: unknown option '--stdio'" >&2; exit 2`),
    newer: sh(`echo '{"tunnel":"open","version":99}'; sleep 60`),
    typo: { launcher: ['shh'] },
  });
  let seen;
  onTestFinished(sessions.watch((list, problems) => (seen = { list, problems })));
  client().say('slow');
  await expect.poll(() => seen?.list).toMatchObject([{ machine: 'box', state: 'working' }]);
  expect(seen.problems).toContain('Cannot reach typo: shh was not found.');
  const problems = [];
  expect(await listRemote(near.env, (problem) => problems.push(problem))).toHaveLength(1);
  expect(problems.toSorted()).toEqual(
    [/hangs: no answer/, /newer: .*version 99/, /old: .*too old/, /prompts: .*tty/, /typo/].map((each) =>
      expect.stringMatching(each),
    ),
  );
  expect(await sessions.machines()).toHaveLength(6);
});

test("a project's machines need trust", async () => {
  const { env, workspace, write } = createSandbox();
  write('.baton/config.yaml', 'machines: {box: {launcher: [ssh, -p, 2222, box]}}');
  const live = await openSettings({ flags: {}, env, paths: locatePaths(env), workspace });
  expect(live.settings.machines.size).toBe(0);
  await live.setTrust(true);
  expect(live.settings.machines.get('box').launcher).toEqual(['ssh', '-p', '2222', 'box']);
});

test('a link is dead after 20 seconds without a byte', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const [input, output, onSilence] = [new PassThrough(), new PassThrough(), vi.fn()];
  const bytes = withHeartbeat(input, output, onSilence);
  const first = bytes.next();
  vi.advanceTimersByTime(15_000);
  input.write('half a li');
  await first;
  vi.advanceTimersByTime(15_000);
  expect([onSilence.mock.calls.length, output.readableLength]).toEqual([0, 6]);
  vi.advanceTimersByTime(5000);
  expect(onSilence).toHaveBeenCalled();
  await bytes.return(undefined);
});
