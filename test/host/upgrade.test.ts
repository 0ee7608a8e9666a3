import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { liveSessions } from '../../src/host/sessions.ts';
import { EMPTY_VIEW, reduceView } from '../../src/protocol/session-view.ts';
import { liveHosts } from '../support/hosts.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn, lastText } from '../support/script.ts';

const PROJECT = join(import.meta.dirname, '../..');
const NATIVE =
  'better-sqlite3/package.json better-sqlite3/lib better-sqlite3/build/Release/better_sqlite3.node bindings file-uri-to-path @vscode';

/** A host that runs from a copy of the package, and a client that has attached to it without its settings. */
async function world(script) {
  const sandbox = createSandbox();
  // Its copies of replaced builds are counted.
  delete sandbox.env.XDG_CACHE_HOME;
  const bare = { ...sandbox.env };
  const model = await sandbox.useModel(script);
  const folder = join(sandbox.root, 'package');

  /** As npm does it: the old files go, and others take their place. */
  function install(build, change = (_draft) => {}) {
    const draft = `${folder}.new`;
    const manifest = JSON.parse(readFileSync(join(PROJECT, 'dist/manifest.json'), 'utf8'));
    const chunks = manifest.chunks
      .filter((name) => name.endsWith('.js'))
      .map((name) => `dist/chunks/${name}`);
    for (const part of [
      'bin',
      'package.json',
      ...chunks,
      ...NATIVE.split(' ').map((name) => `node_modules/${name}`),
    ])
      cpSync(join(PROJECT, part), join(draft, part), { recursive: true });
    writeFileSync(join(draft, 'dist/manifest.json'), JSON.stringify({ ...manifest, inputs: build }));
    change(draft);
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  }

  install('old');
  const starter = execa(process.execPath, [join(folder, 'bin/baton.js'), '__tunnel', '--stdio'], {
    cwd: sandbox.workspace,
    env: sandbox.env,
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void starter.kill());
  starter.stdin.write(
    '{"target":{"flags":{"yolo":true,"deny":["bash(touch:*)"]}}}\n{"type":"hello","version":1}\n',
  );
  const hosts = () => liveHosts(sandbox.env);
  await expect.poll(hosts).toHaveLength(1);
  const [first] = await hosts();

  const user = { view: EMPTY_VIEW, events: [] };
  const link = liveSessions(bare).link({ flags: { resume: first.id }, onlyIfLive: true }, (event) => {
    user.events.push(event);
    user.view = reduceView(user.view, event);
  });
  onTestFinished(() => link.leave('detach'));
  await expect.poll(() => user.view.info).toBeDefined();
  starter.kill();
  const say = (text) => link.send({ type: 'send', message: { id: text, text } });
  const sees = (text) =>
    expect.poll(() => user.view.items.map((item) => item.text).join('\n')).toContain(text);
  return { sandbox, model, folder, install, hosts, first, user, say, sees };
}

test('a host works on without its package, and moves to the new one once idle', async () => {
  const [removed, installed] = [1, 2].map(() => Promise.withResolvers<void>());
  const parent = inTurn(
    async () => (await removed.promise, call('write', { path: 'a.txt', content: 'needle' })),
    call('grep', { pattern: 'needle' }),
    call('session_recall', { query: 'needle' }),
    call('agent_spawn', { task: 'look' }),
    async () => (await installed.promise, { text: 'finished' }),
    call('bash', { command: 'touch made' }),
    'again done',
  );
  const child = inTurn(call('grep', { pattern: 'needle' }), (request) => ({
    text: `child saw ${lastText(request)}`,
  }));
  const { sandbox, model, folder, install, hosts, first, user, say, sees } = await world((request) =>
    (firstText(request).includes('look') ? child : parent)(request),
  );
  say('start');
  await expect.poll(() => model.requests).toHaveLength(1);
  rmSync(folder, { recursive: true });
  removed.resolve();
  const results = () => user.view.items.filter(({ type }) => type === 'tool');
  await expect.poll(results).toHaveLength(4);
  expect(results().map(({ status }) => status)).toEqual(['ok', 'ok', 'ok', 'ok']);
  expect(results()[3].output).toContain('child saw a.txt:1:needle');
  expect(user.view.items.filter(({ type }) => type === 'info')).toEqual([]);

  const builds = join(sandbox.home, '.cache/baton/builds');
  const socket = join(sandbox.root, 'tools.sock');
  const server = createServer((stream) => stream.end('relayed')).listen(socket);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const relay = join(builds, readdirSync(builds)[0], 'bin/relay.js');
  expect((await execa(process.execPath, [relay, socket])).stdout).toBe('relayed');

  install('new');
  expect(await hosts()).toMatchObject([{ pid: first.pid, state: 'working' }]);
  installed.resolve();
  await sees('now runs the new version');
  const [second] = await hosts();
  expect([second.id, second.pid === first.pid]).toEqual([first.id, false]);
  say('again');
  await sees('again done');
  expect(results().at(-1).output).toContain('bash(touch:*)');
  expect(existsSync(join(sandbox.workspace, 'made'))).toBe(false);
  expect(user.view.info.approval).toBe('auto');
  expect(user.events.filter(({ type }) => type === 'closed')).toEqual([]);
});

test('a host stays when the new package is broken, and says so when it speaks another protocol', async () => {
  const { sandbox, install, hosts, first, say, sees } = await world(() => ({ text: 'hello' }));
  say('hi');
  await sees('hello');
  const tried = join(sandbox.root, 'tried');
  const program = (source) => (draft) => writeFileSync(join(draft, 'bin/baton.js'), source);
  install('broken', program(`require('fs').writeFileSync(${JSON.stringify(tried)}, ''); process.exit(1)`));
  await expect.poll(() => existsSync(tried)).toBe(true);
  install('future', program('console.log(99)'));
  await sees('cannot move to the new version by itself');
  expect(await hosts()).toMatchObject([{ pid: first.pid }]);
});
