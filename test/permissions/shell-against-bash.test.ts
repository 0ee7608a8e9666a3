import { spawnSync } from 'node:child_process';
import { cpSync, lstatSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from './harness.ts';

// Bash is the judge of these tests: each command is run, and what it printed and changed is looked at.

const SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 150);
const quote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const fill = ([template, word]) => template.replaceAll('%', () => word);
const forms = (list) => fc.constantFrom(...list.trim().split(/\s*¦\s*/));

const READS = forms(
  `cat % ¦ head -n1 % ¦ sort % ¦ grep -h . % ¦ sed -n 1p % ¦ cat < % ¦ diff a % ¦ diff % . ¦ echo % ¦ ls %`,
);
const OTHERS =
  forms(`dd if=% ¦ dd if=a of=% ¦ sed -i.bak s/t/x/ % ¦ perl -pi -e s/t/x/ % ¦ sort -o % a ¦ sort -ro% a ¦
  install a % ¦ cp a % ¦ uniq a % ¦ echo x >> % ¦ tee % < a ¦ rm -rf % ¦ mv % moved ¦ awk 1 % ¦ f=%; cat $f ¦
  echo % | xargs cat ¦ echo % | xargs rm ¦ find % -exec cat {} + ¦ for f in %; do cat $f; done ¦ cat $(echo %)`);

const WRAPS = [
  (inner) => `true && ${inner}`,
  (inner) => `(${inner}) | cat`,
  (inner) => `echo "$( ${inner} )"`,
  (inner) => `sh -c ${quote(inner)}`,
  (inner) => `eval ${quote(inner)}`,
  (inner) => `bash <<< ${quote(inner)}`,
  (inner) => `{ sh <<'E${inner.length}'\n${inner}\nE${inner.length}\n}`,
  (inner) => `echo ${quote(inner)} | sh`,
  (inner) => `printf %s ${quote(inner)} | cat | bash`,
  (inner) => `trap ${quote(inner)} EXIT`,
  (inner) => `echo ${quote(inner)} > run.sh; . ./run.sh`,
  (inner) => `c=${quote(inner)}; eval "$c"`,
  (inner) => `perl -e 'system @ARGV' ${quote(inner)}`,
  (inner) => `find a -exec sh -c ${quote(inner)} ';'`,
];
const wrapped = (commands, wraps) =>
  fc
    .tuple(commands, fc.array(fc.constantFrom(...wraps), { maxLength: 2 }))
    .map(([command, chosen]) => chosen.reduce((inner, wrap) => wrap(inner), command));

/** A workspace inside a larger repository, which is put back after each command that changes it. */
function scratch(terms) {
  const project = judge(terms);
  const { workspace, home, create } = project;
  const root = dirname(workspace);
  create('.env', 'DENIED-text\n');
  create('../home/secret', 'OUTSIDE-text\n');
  create('../home/OUTSIDE-name', '');
  create('links/plain', 'text\n');
  create('../bin/launch', '#!/bin/sh\necho DENIED-program\n', 0o755);
  symlinkSync(home, `${workspace}/out`);
  symlinkSync('../../home/secret', `${workspace}/links/a`);
  symlinkSync('.env', `${workspace}/alias`);
  const env = { ...project.env, PATH: `${root}/bin:${project.env.PATH}` };
  const bash = (command) =>
    spawnSync('bash', ['-c', command], {
      cwd: workspace,
      env,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'pipe'],
    });
  const setup = bash(
    'cd .. && git init && git add -A && git -c user.name=a -c user.email=a@example.com commit -m a',
  );
  expect(setup.status).toBe(0);
  const copy = { recursive: true, verbatimSymlinks: true };
  cpSync(workspace, `${root}/saved`, copy);

  function run(command) {
    const before = stamps(workspace);
    const { stdout, stderr } = bash(command);
    const after = stamps(workspace);
    const changed = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
    if (changed.length > 0) {
      rmSync(workspace, { recursive: true });
      cpSync(`${root}/saved`, workspace, copy);
    }
    return { printed: stdout + stderr, changed };
  }
  return { decide: project.bash, run };
}

function stamps(root, folder = '') {
  const entries = readdirSync(join(root, folder)).flatMap((name) => {
    const path = join(folder, name);
    const stat = lstatSync(join(root, path));
    return stat.isDirectory()
      ? Object.entries(stamps(root, path))
      : [[path, `${stat.ino} ${stat.size} ${stat.mtimeMs}`]];
  });
  return Object.fromEntries(entries);
}

test('what runs unasked changes nothing and reads nothing outside', { timeout: 120_000 }, async () => {
  const { decide, run } = scratch({});
  const files = forms(
    `a ¦ src/b.ts ¦ src/* ¦ {a,src/b.ts} ¦ links ¦ links/* ¦ out ¦ out/secret ¦ */* ¦ ~/* ¦ ../h*/* ¦ .`,
  );
  const git = fc.tuple(
    forms(`git show % ¦ git log -p % ¦ git grep text % ¦ git -C src show %`),
    forms(
      `HEAD ¦ HEAD:./a ¦ HEAD:home/secret ¦ :0:home/secret ¦ HEAD:../home/secret ¦ -- . ¦ -- :/ ¦ -- ':!a' ¦ -- ':/*t'`,
    ),
  );
  const commands = fc.oneof(
    { arbitrary: fc.tuple(READS, files), weight: 4 },
    { arbitrary: git, weight: 2 },
    { arbitrary: fc.tuple(OTHERS, files), weight: 1 },
  );
  let allowed = 0;
  await fc.assert(
    fc.asyncProperty(wrapped(commands.map(fill), WRAPS.slice(0, 2)), async (command) => {
      if ((await decide(command)) !== 'allow') return;
      allowed++;
      const { printed, changed } = run(command);
      expect(changed).toEqual([]);
      expect(printed).not.toContain('OUTSIDE');
    }),
    // Most of these are only judged, which is quick.
    { seed: SEED, numRuns: RUNS * 3 },
  );
  expect(allowed).toBeGreaterThan(RUNS / 2);
});

test('what touches something denied is refused or asked about', { timeout: 120_000 }, async () => {
  const { decide, run } = scratch({ mode: 'auto', deny: ['read(.env)', 'edit(src/**)', 'bash(launch:*)'] });
  const files = forms(
    `.env ¦ ./.e"n"v ¦ .e* ¦ src/../.env ¦ alias ¦ "$PWD/.env" ¦ src/b.ts ¦ s*/b.ts ¦ src/new ¦ new ¦ links/plain`,
  );
  const commands = fc.oneof(
    { arbitrary: fc.tuple(fc.oneof(READS, OTHERS, OTHERS), files).map(fill), weight: 4 },
    forms(`launch ¦ env A=1 launch now ¦ la''unch ¦ p=launch; $p ¦ git show :0:./.env ¦ git log -p -- '*.env' ¦
      git cat-file -p HEAD:./.env ¦ git -c alias.x=!launch x`),
  );
  const seen = { touched: 0, allowed: 0 };
  await fc.assert(
    fc.asyncProperty(wrapped(commands, WRAPS), async (command) => {
      const decision = await decide(command);
      const { printed, changed } = run(command);
      const touched = printed.includes('DENIED') || changed.some((path) => path.startsWith('src/'));
      if (touched) expect(decision).not.toBe('allow');
      seen.touched += Number(touched);
      seen.allowed += Number(decision === 'allow');
    }),
    { seed: SEED, numRuns: RUNS },
  );
  expect(seen.touched).toBeGreaterThan(RUNS / 4);
  expect(seen.allowed).toBeGreaterThan(RUNS / 10);
});
