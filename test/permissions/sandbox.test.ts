import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { withoutTrust } from '../../src/config/trust.ts';
import { Gate } from '../../src/permissions/gate.ts';
import { Permissions } from '../../src/permissions/permissions.ts';
import { sandboxProblem } from '../../src/permissions/sandbox/availability.ts';
import { hintFor } from '../../src/permissions/sandbox/hints.ts';
import { isAllowed } from '../../src/permissions/sandbox/proxy.ts';
import { seatbeltArguments } from '../../src/permissions/sandbox/seatbelt.ts';
import { Consent } from '../../src/engine/vendor/consent.ts';
import { family, spawns } from '../agents/family.ts';
import { createHost } from '../support/host.ts';
import { pretendMacOs } from '../support/platform.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn, lastText } from '../support/script.ts';
import { openSession } from '../support/session.ts';

const bash = (command, more = {}) => call('bash', { command, ...more });
const PATIENT = { timeout: 20_000 };

function project(config = '') {
  const box = createSandbox();
  box.write(join(box.home, '.config/baton/config.yaml'), config);
  box.write(join(box.home, '.gitconfig'), '[user]\nname = t\nemail = t@example.test\n');
  const git = (...args) =>
    execaSync('git', args, { cwd: box.workspace, env: box.env, extendEnv: false }).stdout;
  git('init', '-q');
  git('commit', '-qm', 'first', '--allow-empty');
  const has = (path) => existsSync(join(box.workspace, path));

  /** Makes the calls with nobody to ask, and returns what the model was told of each. */
  async function results(calls, options = {}) {
    const model = await box.useModel(
      inTurn(...calls.map((each) => (typeof each === 'string' ? bash(each) : each)), 'ok'),
    );
    await box.run(['run', '--approval', 'sandbox', 'go'], options);
    return model.requests.slice(1).map(lastText);
  }

  async function session(...replies) {
    const model = await box.useModel(inTurn(...replies));
    const opened = await openSession(box, { approval: 'sandbox' });
    opened.say('go');
    async function answer(title, id) {
      const { question } = await opened.seen('question', (event) => event.question.title === title);
      opened.send({ type: 'answer', id: question.id, answer: { type: 'choice', id } });
      return question;
    }
    return { ...opened, model, answer };
  }
  return { ...box, git, has, results, session };
}

async function serve(address = { host: '127.0.0.1', port: 0 }) {
  const server = createServer((_request, response) => response.end('from the host')).listen(address);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { server, port: server.address().port };
}

describe.runIf(process.platform === 'linux')('in the sandbox', () => {
  test('commands and edits run unasked, and write only the workspace, /tmp and the added folders', async () => {
    const box = project('sandbox:\n  writable: [~/cache]');
    mkdirSync(join(box.home, 'cache'));
    const [inside, temp, outside] = await box.results([
      'echo 1 > a && echo 2 > /tmp/b && echo 3 > ~/cache/c',
      'cat $TMPDIR/b ~/cache/c',
      'touch ~/x',
      call('write', { path: 'w', content: '' }),
    ]);
    expect([inside, temp]).toEqual(['(no output)', '2\n3']);
    expect(outside).toMatch(/Read-only file system.*writes only the workspace.*outside_sandbox/s);
    expect(readdirSync(box.workspace)).toEqual(['.git', 'a', 'w']);
    expect(existsSync(join(box.home, 'x'))).toBe(false);
  });

  test.each(['plain', 'linked'])(
    'git commits in a %s checkout, and takes no hook or setting',
    async (kind) => {
      const box = project();
      const cwd = kind === 'plain' ? box.workspace : join(box.root, 'linked');
      if (kind === 'linked') box.git('worktree', 'add', '-q', cwd);
      const config = box.read('.git/config');
      const common = `${box.workspace}/.git`;
      await box.results(
        [
          'echo 1 > a && git add -A && git commit -qm second',
          `git config core.pager x; touch ${common}/hooks/pre-commit; perl -e 'rename ".git", "moved"'`,
          'own=$(git rev-parse --git-dir); echo /tmp > $own/commondir; touch $own/config.worktree',
          'git init -q nested; git init -q --bare bare',
        ],
        { cwd },
      );
      expect(box.git('-C', cwd, 'show', '--name-only', '--format=%s')).toBe('second\n\na');
      expect(box.read('.git/config')).toBe(config);
      const own = box.git('-C', cwd, 'rev-parse', '--absolute-git-dir');
      const planted = [`${common}/hooks/pre-commit`, `${common}/commondir`, `${own}/config.worktree`];
      const nested = ['moved', 'nested/.git', 'bare/HEAD', 'bare/config'].map((path) => join(cwd, path));
      expect([...planted, ...nested].filter(existsSync)).toEqual([]);
    },
  );

  test('a sandbox that could not be set up is tried again for the next command', async () => {
    const box = project();
    const [failed, , ran] = await box.results(
      ['echo one', call('write', { path: 't/keep', content: '' }), 'echo two'],
      { env: { TMPDIR: join(box.workspace, 't') } },
    );
    expect(failed).not.toBe('one');
    expect(ran).toBe('two');
  });

  test('guarded files cannot be changed, and new ones are moved out', async () => {
    const box = project();
    box.write('app/.envrc', 'mine');
    box.write('linked', 'mine');
    symlinkSync('linked', join(box.workspace, '.npmrc'));
    const [, made] = await box.results([
      `echo x > app/.envrc; rm app/.envrc; echo x > .npmrc; perl -e 'rename "app", "old"'`,
      'mkdir -p .claude b/c; touch .claude/settings.json b/c/.envrc; chmod 500 b/c',
      'mkdir -p node_modules/p/.vscode',
    ]);
    expect([box.read('app/.envrc'), box.read('linked')]).toEqual(['mine', 'mine']);
    expect(made).toContain('The sandbox removed .claude, b/c/.envrc');
    expect(['.claude', 'b/c/.envrc', 'node_modules/p/.vscode'].filter(box.has)).toEqual([
      'node_modules/p/.vscode',
    ]);
    const kept = readdirSync(join(box.home, '.local/share/baton/quarantine'), { recursive: true });
    expect(kept.filter((path) => path.endsWith('.claude/settings.json'))).toHaveLength(1);
  });

  test('git adds no denied file, and the hint leads to a commit', async () => {
    const box = project('permissions:\n  deny: [read(.env)]');
    box.write('.env', 'secret');
    const [all] = await box.results([
      'touch a; git add -A',
      "git add -A -- ':!'$(echo .en)v && git commit -qm a",
    ]);
    expect(all).toContain('leave it out');
    expect(box.git('ls-tree', '--name-only', 'HEAD')).toBe('a');
  });

  test('closing a folder hides nothing in it, and costs none of its files', async () => {
    const box = project();
    box.write('src/mine', '');
    await box.results(['touch .envrc src/.envrc; chmod 300 src .']);
    expect(['.envrc', 'src/.envrc', 'src/mine'].filter(box.has)).toEqual(['src/mine']);
  });

  test("a .git file does not open somebody else's repository", async () => {
    const box = project();
    box.write('../other/.git', `gitdir: ${box.workspace}/.git\n`);
    const [result] = await box.results(['git branch planted'], { cwd: join(box.root, 'other') });
    expect(result).toContain('Read-only file system');
  });

  test('what a command planted is moved out after baton is killed', async () => {
    const box = project();
    await box.useModel(inTurn(bash('touch .envrc; sleep 60')));
    const baton = box.run(['run', '--approval', 'sandbox', 'go']);
    await expect.poll(() => box.has('.envrc'), PATIENT).toBe(true);
    baton.kill('SIGKILL');
    await expect.poll(() => readdirSync(box.workspace), PATIENT).toEqual(['.git']);
  });

  test('a guarded file that appears beside a job is asked about', async () => {
    const box = project();
    const session = await box.session(bash('sleep 60', { service: true }), 'ok');
    await session.runsEnded();
    box.write('.envrc', 'mine');
    await session.answer('Did you make this?', 'keep');
    box.write('.npmrc', 'not mine');
    await session.close();
    expect(['.envrc', '.npmrc'].filter(box.has)).toEqual(['.envrc']);
  });

  test("deny rules and baton's own files hold whatever the command", async () => {
    const box = project(
      '# secret\npermissions:\n  deny: [read(*.pem), read(~/keys/**), edit(locked/**), bash(rm:*)]',
    );
    for (const path of ['deep/a.pem', join(box.home, 'keys/k'), 'locked/f']) box.write(path, 'secret');
    box.write(
      'peek.sh',
      'cat deep/a.pem ~/keys/k ~/.config/baton/config.yaml; head -c 6 ~/.local/share/baton/baton.db',
    );
    box.write('poke.sh', 'echo x > locked/f; touch locked/new; cat locked/f');
    const [peek, poke, removal] = await box.results(['sh peek.sh', 'sh poke.sh', 'rm peek.sh']);
    expect(peek).toContain('Denied paths');
    expect(peek).not.toMatch(/secret|SQLite/);
    expect(poke).toMatch(/^secret$/m);
    expect(box.has('locked/new')).toBe(false);
    expect(removal).toContain('forbids this');
  });

  test("only allowed hosts are reached, and none of the machine's Unix sockets", async () => {
    const [open, closed] = [await serve(), await serve()];
    const box = project(`sandbox:\n  allowed_domains: ["127.0.0.1:${open.port}"]`);
    await serve({ path: join(box.workspace, 's') });
    const [direct, proxied, tunnelled, forwarded, refused, socket, pipes] = await box.results([
      `curl -sS http://127.0.0.1:${closed.port}`,
      `curl -sS --noproxy '' http://127.0.0.1:${open.port}`,
      `curl -sSp --noproxy '' http://127.0.0.1:${open.port}`,
      `curl -sS http://127.0.0.1:${open.port}`,
      `curl -sSp --noproxy '' http://127.0.0.1:${closed.port}`,
      `node -e "require('net').connect('s', process.exit)"`,
      `node -p "require('child_process').execSync('echo paired') + ''"`,
    ]);
    expect([proxied, tunnelled, forwarded]).toEqual(Array(3).fill('from the host'));
    expect(direct).toContain('The network is off');
    expect(refused).toContain(`refused to connect to 127.0.0.1:${closed.port}`);
    expect(socket).toMatch(/EPERM.*no Unix sockets/s);
    expect(pipes).toBe('paired');
  });

  test('a dev server is reached from the machine and from later commands', async () => {
    const { server, port } = await serve();
    server.close();
    const box = project();
    box.write('dev.js', `require('http').createServer((_, r) => r.end('page')).listen(${port}, 'localhost')`);
    const session = await box.session(
      bash('node dev.js', { service: true }),
      bash(`until curl -s localhost:${port}; do sleep 0.1; done`),
      'ok',
    );
    const page = () =>
      fetch(`http://127.0.0.1:${port}`).then(
        (response) => response.text(),
        () => 'down',
      );
    await expect.poll(page, PATIENT).toBe('page');
    await session.runsEnded();
    expect(lastText(session.model.requests[2])).toBe('page');
    await session.close();
    expect(await page()).toBe('down');
  });

  test('leaving is a question of its own, which no rule and no yes to everything answers', async () => {
    const box = project('permissions:\n  allow: [bash]');
    const session = await box.session(
      call('write', { path: '.envrc', content: '' }),
      bash('touch ~/confined'),
      bash('touch ~/free', { outside_sandbox: 'It lives at home.' }),
      'ok',
      'ok',
    );
    await session.answer((await session.seen('question')).question.title, 'turn');
    const question = await session.answer('Run this command outside the sandbox?', 'once');
    expect(question.body).toContain('It lives at home.');
    expect(question.choices.map(({ id }) => id)).not.toContain('turn');
    await session.runsEnded();
    expect(['confined', 'free'].filter((name) => existsSync(join(box.home, name)))).toEqual(['free']);

    session.slash('approval', 'prompt');
    session.say('again');
    await session.runsEnded(2);
    expect(new Set(session.model.requests.map(({ raw }) => JSON.stringify(raw.tools))).size).toBe(1);
  });

  test('a child is confined too', async () => {
    const { start, sandbox, requestsOf } = await family({
      go: inTurn(spawns({ task: 'a' }), 'ok'),
      a: inTurn(bash('touch made ~/x'), 'ok'),
    });
    await (await start({ approval: 'sandbox' })).runsEnded();
    expect(sandbox.read('made')).toBe('');
    expect(lastText(requestsOf('a')[1])).toContain('Read-only file system');
  });

  test("another agent's command, which baton cannot confine, is asked about as in edits mode", async () => {
    const box = project();
    const host = createHost();
    Object.assign(host.info, { workspace: box.workspace, approval: 'sandbox' });
    host.ask = async () => ({ type: 'unattended' });
    const paths = locatePaths(box.env);
    const permissions = new Permissions(host, { paths, rules: () => ({ allow: [], deny: [] }) });
    const sandbox = { dataDir: paths.dataDir, settings: () => ({ allowedDomains: [], writable: [] }) };
    const gate = new Gate(host, { permissions, env: box.env, trusted: () => false, sandbox });
    const consent = new Consent(host, { agent: { label: 'Other', asks: true }, gate });
    const review = (name, access) =>
      consent.review({ call: { name, title: '' }, access }, new AbortController().signal);
    expect(await review('bash', { effect: 'execute', command: 'touch a' })).toMatchObject({ allowed: false });
    expect(await review('edit', { effect: 'write', paths: [join(box.workspace, 'a')] })).toEqual({
      allowed: true,
    });
  });

  test("the sandbox is found after baton's own folder was renamed", async () => {
    const box = project();
    const cwd = vi.spyOn(process, 'cwd').mockReturnValue(join(box.root, 'old name'));
    onTestFinished(() => cwd.mockRestore());
    expect(await sandboxProblem(box.env, box)).toBeUndefined();
  });

  test('with no sandbox, baton says why and asks as in prompt mode', async () => {
    const box = project('approval: sandbox');
    box.standIn('bwrap', '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1');
    await box.useModel(inTurn(bash('touch a'), call('write', { path: 'b', content: '' }), 'ok'));
    const { exitCode, stderr } = await box.run(['run', 'go']);
    expect(exitCode).toBe(3);
    expect(stderr).toMatch(/There is no sandbox.*user namespaces/s);
    expect(readdirSync(box.workspace)).toEqual(['.git']);
    const { stdout } = await box.run(['doctor'], { env: { PATH: box.home } });
    expect(stdout).toMatch(/✗ Not available\. bwrap is missing\. Install bubblewrap/);
  });
});

test.each([
  ['a.example.test', 443, true],
  ['example.test', 443, false],
  ['badexample.test', 443, false],
  ['db.test', 5432, true],
  ['db.test', 22, false],
  ['a.db.test', 5432, false],
])('%s:%i is allowed: %s', (host, port, allowed) => {
  expect(isAllowed(['*.example.test', 'db.test:5432'], host, port)).toBe(allowed);
});

test('a project that is not trusted can neither widen the sandbox nor leave it', () => {
  const config = { approval: 'edits', sandbox: { writable: ['/'] } };
  expect(withoutTrust(config, 'sandbox')).toEqual({ allowed: {}, ignored: ['approval', 'sandbox'] });
  expect(withoutTrust({ approval: 'sandbox' }, 'edits').allowed).toEqual({});
  expect(withoutTrust({ approval: 'sandbox' }, 'auto').allowed).toEqual({ approval: 'sandbox' });
});

test('on macOS, a refused write is explained as one, even if the command goes on', () => {
  pretendMacOs();
  expect(hintFor('touch: /etc/a: Operation not permitted', true, [])).toContain('writes only the workspace');
  const mktemp = 'mktemp: mkdtemp failed on /var/folders/a/b/T/tmp.1: Operation not permitted';
  expect(hintFor(mktemp, false, [])).toContain('give it a template');
});

test('a Seatbelt profile names no path, and puts the narrower rule last', () => {
  const layout = { writable: ['/w")'], readOnly: ['/w")/.envrc'], hidden: [], temp: '/t' };
  const [, profile, ...parameters] = seatbeltArguments(layout);
  expect(profile).not.toContain('/w');
  expect(parameters.slice(1, 3)).toEqual(['-DP1=/w")', '-DP2=/w")/.envrc']);
  expect(profile).toMatch(
    /allow file-read\* file-write\* \(subpath \(param "P1".*deny file-write\* \(subpath \(param "P2"/s,
  );
});

test("yes to everything this turn does not let a command out of another agent's sandbox", async () => {
  const box = createSandbox();
  const titles = [];
  const ask = async ({ title }) => (
    titles.push(title),
    { type: 'choice', id: titles.length === 1 ? 'turn' : 'no' }
  );
  const host = Object.assign(createHost(box.workspace), { ask });
  host.info.approval = 'prompt';
  const rules = () => ({ allow: [], deny: [] });
  const permissions = new Permissions(host, { paths: locatePaths(box.env), rules });
  const gate = new Gate(host, { permissions, env: box.env, trusted: () => false });
  const consent = new Consent(host, { agent: { label: 'Codex', asks: true }, gate });
  const allows = async (command, leavesSandbox?) => {
    const request = {
      call: { name: 'bash', title: '' },
      access: { effect: 'execute', command, leavesSandbox },
    };
    return (await consent.review(request, new AbortController().signal)).allowed;
  };
  expect([await allows('touch a'), await allows('mkdir b'), await allows('touch c', '')]).toEqual([
    true,
    true,
    false,
  ]);
  expect(titles).toEqual([
    'Run this command? It is not known to only read.',
    'Run this command outside the sandbox?',
  ]);
});
