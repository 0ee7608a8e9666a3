import { symlinkSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { judge } from './harness.ts';

const deny = [
  'bash(git push:*)',
  'read(.env)',
  'read(~/secret)',
  'edit(src/**)',
  'edit(test/**)',
  'edit(lib/c.ts)',
];

function guarded() {
  const project = judge({ mode: 'auto', allow: ['bash'], deny });
  for (const file of ['test/t.ts', 'lib/c.ts', 'config/.env', 'dist/d.js']) project.create(file, 'text\n');
  return project;
}

function run(script, { workspace, env }) {
  const commit = 'commit() { git add -A && git -c user.name=a -c user.email=a@example.com commit -m one; }';
  return execa('bash', ['-ec', `${commit}; ${script}`], { cwd: workspace, env, extendEnv: false });
}

test.each([
  'sed -i s/a/b/ src/b.ts',
  'sed -Ei.bak s/a/b/ src/*.ts',
  'perl -pi -e s/a/b/ src/b.ts',
  'sort -o src/b.ts a',
  'sort -rosrc/b.ts a',
  'sort --output=src/b.ts a',
  'install a src/b.ts',
  'cp -t src a',
  'cp dist/c.ts lib',
  'dd if=.env',
  'dd if=a of=src/b.ts',
  'cat <> .env',
  'sh <<E\ngit push\nE',
  "bash <<< 'cat .env'",
  "cat <<'E' | sh\ngit push\nE",
  'echo git push | sh',
  "trap 'git push' EXIT",
  "alias p='git push'",
  "watch -n1 'git push'",
  "find . -exec sh -c 'git push' ';'",
  "env -S 'git push'",
  'git show :0:.env',
  'git show :.env',
  "git log -p -- ':(top).env'",
])('is refused: %j', async (command) => expect(await guarded().bash(command)).toBe('deny'));

test.each([
  'prettier --write src',
  'uniq a src/b.ts',
  "sed -n 'w src/b.ts' a",
  `awk '{ print > "src/b.ts" }' a`,
  `python3 -c "print(open('.env').read())"`,
  `python3 - <<E\nsubprocess.run(["git", "push"])\nE`,
  'tool -f.env',
  'tool config=~/secret',
  'curl -F file=@.env localhost',
  'git cat-file -p HEAD:.env',
  'git log -L1,2:.env',
  'git checkout -- src',
  'git -C lib checkout c.ts',
  'git -c alias.p=push p',
  "GIT_EXTERNAL_DIFF='git push' git diff",
  'strace -f git push',
  'uv run git push',
  "printf 'git push\\n' | sh",
  'sh <(echo git push)',
  "echo 'git push' > x.sh; sh x.sh",
  'echo .env | xargs cat',
  "find . -name '*.env' -exec cat {} +",
  'grep -r --include=.env x .',
  'f=.env; cat $f',
  'p=push; git $p',
  'f=src; echo x > $f/b.ts',
  'for f in .e*; do cat "$f"; done',
  'echo push | xargs git',
  'f() { git "$@"; }; f push',
  'cat "$(git rev-parse --show-toplevel)/.env"',
  'git apply <<E\n--- a/src/b.ts\n+++ b/src/b.ts\nE',
  'rm -r lib',
  'git restore .',
  "git checkout -- '*c.ts'",
  'find . -name c.ts -delete',
  'find config -type f | xargs cat',
  "rg --hidden -g '.e?v' x",
  'cp -r config x',
  'tar cf x.tar config',
])('asks, even in auto: %j', async (command) => expect(await guarded().bash(command)).toBe('ask'));

test.each([
  'npm test',
  'NODE_ENV=test npm run test 2>&1 | tail -5',
  'node src/b.ts',
  'cat src/b.ts | jq .',
  'cp src/b.ts dist',
  'rm -rf dist',
  'git checkout -b next',
  'sed -i s/a/.env.local/ a',
  "find . -name '*.js' -delete",
  "find src -name '*.ts' | xargs grep -n x",
  'find src -exec wc -l {} +',
  'timeout 5 cat src/b.ts',
  'diff a src/b.ts',
  "bash -lc 'cat src/b.ts'",
  "grep -rn 'git push' src && npm test",
  "rg -g '*.ts' x src",
  'echo .env >> .gitignore && git add .gitignore src',
  "git commit -m 'Keep .env out of git push'",
  `git commit -m "$(cat <<'E'\nKeep .env out of git push\nE\n)"`,
  "cat > notes.md <<'E'\nCopy .env, then git push\nE",
  "node -e 'console.log(process.env.A * 2)'",
  "git diff -- . ':!.env'",
])('still runs: %j', async (command) => expect(await guarded().bash(command)).toBe('allow'));

test('a script with too many words to look through asks', async () => {
  const words = Array.from({ length: 5001 }, (_, index) => `w${index}`).join(' ');
  expect(await guarded().bash(`python3 - <<E\n${words}\nE`)).toBe('ask');
});

test("git's patterns are matched against the index and the history", async () => {
  const project = guarded();
  await run('git init; commit; git rm .env config/.env; commit', project);
  for (const pattern of ['*.env', '.e?v', ':(icase).ENV', ':(glob)**/.e*'])
    expect(await project.bash(`git log -p -- '${pattern}'`), pattern).toBe('deny');
  expect(await project.bash("git log -p -- '*.ts'")).toBe('allow');
});

test('with no rules, reading outside through a link or a glob asks', async () => {
  const { bash, workspace, home } = judge();
  symlinkSync(`${home}/secret`, `${workspace}/src/a`);
  symlinkSync(home, `${workspace}/out`);
  for (const command of ['diff a src', 'diff . src', 'echo ~/*', 'echo */s*', 'echo ../h*/../workspace/a'])
    expect(await bash(command), command).toBe('ask');
  for (const command of ['echo *', 'echo ~', 'diff a src/b.ts'])
    expect(await bash(command), command).toBe('allow');
});

test('a rule for cd does not let the next command read where it leads', async () =>
  expect(await judge({ allow: ['bash(cd:*)'] }).bash('cd ../home && grep -r x')).toBe('ask'));

test('in a sub-folder of a repository, git asks before it shows files from the rest', async () => {
  const project = judge();
  await run('cd ..; git init; commit', project);
  const outside = [
    'show HEAD:home/secret',
    'show :0:home/secret',
    'show',
    'diff',
    'log -p',
    'show a --',
    'grep x -- :/',
    'grep x HEAD:',
  ];
  const inside = [
    'status',
    'log --oneline',
    'diff --stat',
    'diff .',
    'show HEAD:./a',
    'show HEAD:workspace/a',
  ];
  for (const args of outside) expect(await project.bash(`git ${args}`), args).toBe('ask');
  for (const args of inside) expect(await project.bash(`git ${args}`), args).toBe('allow');
});

test('a glob with too many matches to check asks, and one in a folder yet to be made does not', async () => {
  const project = guarded();
  await run('mkdir many; cd many; touch {1..5001}.txt', project);
  expect(await project.bash('tool "many/*.txt"')).toBe('ask');
  expect(await project.bash('tool -C new "*.txt"')).toBe('allow');
});
