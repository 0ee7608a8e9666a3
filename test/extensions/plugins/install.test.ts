import { existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync, truncateSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { crc32, gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createPluginSandbox, hooks, skill } from './support.ts';

const MANIFEST = '.claude-plugin/plugin.json';
const CATALOG = '.claude-plugin/marketplace.json';
const BASIC = { [MANIFEST]: { name: 'kit' }, 'skills/one/SKILL.md': skill('one') };

function tarOf(
  entries: {
    path: string;
    text?: string;
    type?: 'SymbolicLink' | 'Link';
    linkpath?: string;
    size?: number;
  }[],
) {
  const blocks = entries.flatMap(({ text = '', ...entry }) => {
    const head = Buffer.alloc(512);
    new Header({ type: 'File', mode: 0o644, size: text.length, ...entry }).encode(head);
    return [head, Buffer.from(text.padEnd(Math.ceil(text.length / 512) * 512, '\0'))];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

/** A zip of one stored file. */
function zipOf(path: string, text: string) {
  const words = (...values: number[]) => Buffer.from(new Uint32Array(values).buffer);
  const shared = words(20, 0, 0x210000, 0, 0, 0, 0).subarray(0, 26).fill(0, 2);
  [crc32(text), text.length, text.length, path.length].forEach((value, index) =>
    shared.writeUInt32LE(value, 10 + 4 * index),
  );
  const local = Buffer.concat([words(0x04034b50), shared, Buffer.from(path + text)]);
  const central = Buffer.concat([
    words(0x02014b50),
    Buffer.alloc(2),
    shared,
    Buffer.alloc(14),
    Buffer.from(path),
  ]);
  return Buffer.concat([
    local,
    central,
    words(0x06054b50, 0, 0x10001, central.length, local.length),
    Buffer.alloc(2),
  ]);
}

describe('baton plugin', () => {
  it('shows what a plugin adds, and leaves it off until it is enabled', async () => {
    const box = createPluginSandbox();
    const source = box.folder('src', {
      ...BASIC,
      'commands/git/sync.md': 'Sync.',
      'hooks/hooks.json': hooks('echo \x1b[2Khidden'),
      '.mcp.json': { mcpServers: { db: { command: 'db', args: ['--all'], env: { MODE: 'x' } } } },
    });
    const { stdout } = await box.plugin('install', source);
    for (const line of [
      '1 skill: one',
      '1 command: git:sync',
      'SessionStart: echo ⟨ESC⟩[2Khidden',
      'db: MODE=x db --all',
    ])
      expect(stdout).toContain(line);
    expect((await box.load()).plugins).toEqual([]);

    await box.plugin('enable', 'kit');
    expect((await box.load()).plugins).toMatchObject([{ name: 'kit', origin: 'baton' }]);
    expect((await box.plugin('install', source)).stderr).toContain('kit is already installed');
    await box.plugin('remove', 'kit');
    expect(existsSync(box.installed('kit'))).toBe(false);
  });

  it('stays at its commit, and runs no hook or filter', async () => {
    const box = createPluginSandbox();
    const source = box.folder('src', { ...BASIC, '.gitattributes': '* filter=mine' });
    const first = box.commit(source);
    box.folder('src', { 'skills/two/SKILL.md': skill('two') });
    box.commit(source);
    const ran = join(box.root, 'ran');
    box.write(join(box.root, 'hooks/post-checkout'), `#!/bin/sh\ntouch ${ran}`, 0o755);
    box.write(
      join(box.home, '.gitconfig'),
      `[filter "mine"]\nsmudge = touch ${ran}\n[core]\nhooksPath = ${box.root}/hooks\n`,
    );

    await box.plugin('install', `file://${source}#${first}`, '--yes');
    await box.plugin('update');
    const listed = JSON.parse(String((await box.plugin('list', '--json')).stdout));
    expect(listed).toMatchObject([{ commit: first, skills: ['one'], enabled: true }]);
    expect(existsSync(ran)).toBe(false);
    expect(existsSync(box.installed('kit', '.git'))).toBe(false);
  });

  it('asks again when an update changes what runs, and not for prose', async () => {
    const box = createPluginSandbox();
    const source = box.folder('src', { ...BASIC, 'run.sh': 'echo 1' });
    await box.plugin('install', source, '--yes');

    box.folder('src', { 'hooks/hooks.json': hooks('sh run.sh') });
    expect(await box.plugin('update', 'kit')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('sh run.sh'),
    });
    expect((await box.load()).plugins[0]?.hooks).toEqual({});
    await box.plugin('update', 'kit', '--yes');
    expect((await box.load()).plugins[0]?.hooks).toHaveProperty('SessionStart');

    box.folder('src', { 'skills/two/SKILL.md': skill('two'), [MANIFEST]: { name: 'other', version: '2' } });
    expect((await box.plugin('update')).stdout).toMatch(/^kit is up to date .*2 skills/);
    box.folder('src', { 'run.sh': 'echo 2' });
    expect((await box.plugin('update')).exitCode).toBe(1);
    expect(box.read(box.installed('kit', 'run.sh'))).toBe('echo 1');
  });

  it('installs from a marketplace, whose entries cannot leave it or name a program', async () => {
    const box = createPluginSandbox();
    const remote = box.folder('remote', { 'sub/commands/go.md': 'Go.' });
    const sha = box.commit(remote);
    box.write(join(box.home, '.gitconfig'), '[protocol]\nallow = always\n');
    const plugins = [
      { name: 'some', source: './', skills: ['./skills/one'] },
      { name: 'far', source: { source: 'git-subdir', url: `file://${remote}`, path: 'sub', sha } },
      { name: 'out', source: '../remote' },
      { name: 'ext', source: { source: 'url', url: `ext::touch ${box.root}/ran` } },
    ];
    const files = { 'skills/one/SKILL.md': skill('one'), 'skills/two/SKILL.md': skill('two') };
    await box.plugin(
      'marketplace',
      'add',
      box.folder('shop', { ...files, [CATALOG]: { name: 'shop', plugins } }),
    );

    const { stdout, stderr, exitCode } = await box.plugin(
      'install',
      ...plugins.map(({ name }) => `${name}@shop`),
      '-y',
    );
    expect(stdout).toMatch(/1 skill: one\n[^]*1 command: go\n/);
    expect(stderr).toMatch(/not a folder in its source[^]*'ext' not allowed/);
    expect(exitCode).toBe(1);
    expect((await box.load()).plugins.map(({ name }) => name)).toEqual(['far', 'some']);

    const rival = box.folder('rival', { [CATALOG]: { name: 'shop', plugins: [] } });
    expect((await box.plugin('marketplace', 'add', rival)).stderr).toContain('already comes from');
  });

  it('keeps links within the plugin, and leaves out links and paths that lead outside', async () => {
    const box = createPluginSandbox();
    const secret = box.write(join(box.root, 'secret.md'), 'secret');
    const source = box.folder('src', {
      ...BASIC,
      [MANIFEST]: { name: 'kit', agents: [secret, '../record.json'] },
    });
    symlinkSync(secret, join(source, 'out.md'));
    symlinkSync(join(source, 'skills'), join(source, 'in'));
    const { stdout } = await box.plugin('install', source, '--yes');
    expect(stdout).toContain('Left out out.md');
    expect(existsSync(box.installed('kit', 'out.md'))).toBe(false);
    expect(readlinkSync(box.installed('kit', 'in'))).toBe('skills');
    expect((await box.load()).plugins[0]?.agents).toEqual([]);
  });

  it.each([
    ['a name that is a path', { ...BASIC, [MANIFEST]: { name: '../../x' } }, 'cannot be a name'],
    ['a broken manifest', { [MANIFEST]: '{' }, 'Its .claude-plugin/plugin.json is not valid JSON'],
    ['a folder with nothing to add', { 'a.txt': '' }, 'has no skills'],
    [
      'a nib file outside',
      { 'nib-plugin.yaml': 'name: a\nprompt_fragments: [{file: /etc/passwd}]' },
      'not a file in',
    ],
    [
      'a nib name that is a path',
      { 'nib-plugin.yaml': 'name: a\nagents: [{name: ../../b}]' },
      'cannot be a name',
    ],
  ])('refuses %s', async (_, files, message) => {
    const box = createPluginSandbox();
    expect(await box.plugin('install', box.folder('src', files))).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(message),
    });
    expect(readdirSync(join(box.paths.dataDir, 'plugins'), { recursive: true })).toEqual(['staging']);
  });

  it('refuses a folder that is too large', async () => {
    const box = createPluginSandbox();
    const source = box.folder('src', { ...BASIC, big: '' });
    truncateSync(join(source, 'big'), 501 * 1024 * 1024);
    expect((await box.plugin('install', source)).stderr).toContain('over the limit of 500 MB');
  });

  it('installs a zip file, and a tar file from behind a redirect', async () => {
    const box = createPluginSandbox();
    const server = createServer(({ url }, response) => {
      if (url === '/real') response.end(tarOf([{ path: 'top/commands/go.md', text: 'Go.' }]));
      else response.writeHead(302, { location: '/real' }).end();
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await new Promise((resolve) => server.once('listening', resolve));
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/tarred.tar.gz?key=hush`;
    const { stdout } = await box.plugin(
      'install',
      box.write('zipped.zip', zipOf('one/SKILL.md', skill('one'))),
      url,
    );
    expect(stdout).toMatch(/1 skill: zipped[^]*1 command: go\nInstalled tarred/);
    expect(stdout).not.toContain('hush');
  });

  it('refuses archives that lead outside, are too large or are damaged', async () => {
    const box = createPluginSandbox();
    const victim = box.write(join(box.root, 'victim'), 'safe');
    const climb = '../'.repeat(7);
    const archives = Object.entries({
      'a.zip': zipOf(`${climb}victim`, 'lost'),
      'b.zip': 'not a zip',
      'c.tgz': tarOf([{ path: `${climb}victim`, text: 'lost' }]),
      'd.tgz': tarOf([{ path: victim, text: 'lost' }]),
      'e.tgz': tarOf([
        { path: 'link', type: 'SymbolicLink', linkpath: box.root },
        { path: 'link/victim', text: 'lost' },
      ]),
      'f.tgz': tarOf([{ path: 'link', type: 'Link', linkpath: `${climb}victim` }]),
      'g.tgz': tarOf([{ path: 'big', size: 600 * 1024 * 1024 }]),
      'h.tgz': 'not a tar',
    }).map(([name, content]) => box.write(name, content));
    const { stderr } = await box.plugin('install', ...archives);
    expect(String(stderr).split('\n')).toEqual(
      archives.map((path) => expect.stringContaining(`${path}: The archive was refused`)),
    );
    expect(readFileSync(victim, 'utf8')).toBe('safe');
  });
});

describe('baton skill', () => {
  it('finds skills in any layout, and takes nothing else', async () => {
    const box = createPluginSandbox();
    const source = box.folder('pack', {
      'office/pdf/SKILL.md': skill('pdf'),
      'hooks/hooks.json': hooks('true'),
    });
    await box.run(['skill', 'install', source, '--yes']);
    expect((await box.run(['skill', 'list'])).stdout).toMatch(/^pack · on · 1 skill\n.*\n {2}pdf$/);
    expect((await box.load()).plugins[0]?.hooks).toEqual({});
  });
});
