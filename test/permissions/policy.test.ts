import { existsSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { judge } from './harness.ts';

test.each([
  "ls | grep 'a;b'",
  'ls -la src 2>/dev/null',
  'wc -l src/*.ts 2>&1 | sort -rn | head -5',
  'cat {a,src/b.ts}',
  'cd src && cat ../a',
  'grep -rn /api/ .',
  "find . -name '*.ts' -type f",
  "sed -n '1,5p' a",
  'LC_ALL=C sort < a',
  "cat <<'E'\n$(touch m)\nE",
  'git status',
  'git log --oneline -5',
])('runs unasked: %j', async (command) => expect(await judge().bash(command)).toBe('allow'));

test.each([
  'ls && touch m',
  'ls; touch m',
  'ls & touch m',
  'ls $(touch m)',
  'ls > m',
  'ls\ntouch m',
  'ls `touch m`',
  'ls >& m',
  'ls <(touch m)',
  'cat <<E\n$(touch m)\nE',
  '{ ls; } > m',
  "ls 'open",
  'ls() { touch m; }; ls',
  'PATH=. ls',
  'PATH=.; ls',
  'find . -delete',
  'sort -o m a',
  'sort -ro m a',
  'uniq a m',
  'sed -i s/a/b/ a',
  'git diff --output=m',
  'git branch -D b',
  'git branch b',
  'git -c core.pager=x log',
  'env touch m',
  'rg --pre=x a',
  './cat a',
  'sort {-o,m} a',
  'printf -v PATH .',
  'cat ~/secret',
  'cat ../h*/secret',
  'cat $HOME/secret',
  'cat < ../home/secret',
  'cd .. && cat a',
  'cd; cat secret',
  'cd src; cat ../a',
  'cd src | cat ../a',
  'grep -e x ../home/secret',
  'echo $((a))',
  'grep {"",../home/secret}',
])('asks, with only ls allowed: %j', async (command) =>
  expect(await judge({ allow: ['bash(ls:*)'] }).bash(command)).toBe('ask'),
);

test.each([
  'git push',
  'ls | git push -f',
  'echo $(git push)',
  'env A=1 timeout 5 git push',
  "bash -lc 'git push'",
  'A=1 git push',
  '/usr/bin/git -C . "push"',
  'for a in 1; do git push; done',
  'cat .env',
  'cat .e*',
  'grep x src/../.env',
  'base64 < .env',
  'cd src && cp ../.env x',
  'cat "$HOME/secret"',
  'git show HEAD:.env',
  'echo x > src/b.ts',
  'rm src/b.ts',
])('deny wins over auto and an allow rule: %j', async (command) => {
  const deny = ['Bash(git push:*)', 'read(.env)', 'read(~/secret)', 'edit(src/**)'];
  expect(await judge({ mode: 'auto', allow: ['bash'], deny }).bash(command)).toBe('deny');
});

test('a prefix ends at a word, and a host at its name', async () => {
  const { bash, call } = judge({ allow: ['bash(npm test:*)', 'WebFetch(domain:example.com)'] });
  expect([await bash('npm test -- a | tail -5'), await bash('npm tester')]).toEqual(['allow', 'ask']);
  const hosts = ['example.com', 'example.com.test'].map((host) =>
    call('web_fetch', { effect: 'read', host }),
  );
  expect(await Promise.all(hosts)).toEqual(['allow', 'ask']);
});

test('a file name that a glob turns into a flag asks', async () => {
  const { bash, create } = judge();
  create('-om', '');
  expect(await bash('sort -*')).toBe('ask');
});

test('edits mode stops at links that lead out, dangling ones too, and at .git and .baton', async () => {
  const { write, bash, workspace, home } = judge({ mode: 'edits' });
  symlinkSync(`${home}/new`, `${workspace}/dangling`);
  symlinkSync(home, `${workspace}/out`);
  expect(await write('src/new/c.ts')).toBe('allow');
  for (const path of ['dangling', 'out/x', '.git/config', '.baton/config.yaml'])
    expect(await write(path)).toBe('ask');
  expect(await bash('cat out/../a')).toBe('ask');
});

test("git reads unasked without starting what the repository's config names", async () => {
  const { workspace, env, create, facts, bash } = judge({ allow: ['bash(make:*)'] });
  const run = (script: string, added = {}) =>
    execa('bash', ['-c', script], { cwd: workspace, env: { ...env, ...added }, extendEnv: false });
  create('.gitattributes', '* filter=x diff=x\n');
  await run('git init && git add . && git -c user.name=a -c user.email=a@example.com commit -m one');
  const mark = create('../bin/mark', `#!/bin/sh\ntouch '${workspace}/../ran'\n`, 0o755);
  for (const key of ['core.fsmonitor', 'filter.x.clean', 'diff.x.textconv', 'diff.external'])
    await run(`git config ${key} ${mark}`);
  create('a', 'next\n');

  const command = 'git status && git diff && git log -p';
  expect(await bash(command)).toBe('allow');
  const { script } = await facts('bash', { effect: 'execute', command });
  expect((await run(command, script.env)).stdout).toContain('+next');
  expect(existsSync(`${workspace}/../ran`)).toBe(false);
  expect(await bash('git status && make')).toBe('ask');
  await run(command);
  expect(existsSync(`${workspace}/../ran`)).toBe(true);
});
