import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { geminiHandOff, hermesHandOff } from '../../../src/session/takeover/first-prompts.ts';
import { withClaude } from './stand-in.ts';

/** Notes its arguments, and every file that it can reach through them, its input and its environment. */
const LOOKS = `const fs = require('node:fs');
const args = process.argv.slice(2);
if (args.includes('--help')) console.log('--query-file'), process.exit();
const files = [...args.join(' ').match(/\\/\\S+\\.(md|jsonl)/g) ?? []];
const text = files.length ? files.map((file) => fs.readFileSync(file, 'utf8')).join('') : fs.readFileSync(0, 'utf8');
const modes = files.map((file) => fs.statSync(file).mode & 0o077);
fs.writeFileSync(process.env.HOME + '/seen', JSON.stringify({ args, text, modes }));`;

function setUp() {
  const { sandbox, ...rest } = withClaude();
  const briefs = join(locatePaths(sandbox.env).dataDir, 'briefs');
  return { sandbox, ...rest, briefs, seen: () => JSON.parse(sandbox.read(`${sandbox.home}/seen`)) };
}

test.each(['pi', 'opencode', 'gemini', 'hermes', 'vibe', 'aider', 'goose'])(
  '%s gets the brief in a private file',
  async (agent) => {
    const { sandbox, briefs, seen } = setUp();
    sandbox.standIn(agent, LOOKS);
    expect((await sandbox.run(['takeover', 'aaaa', '--with', agent])).exitCode).toBe(0);
    expect(seen()).toMatchObject({
      text: expect.stringContaining('User: and the till'),
      modes: agent === 'vibe' ? [] : [0],
    });
    expect(seen().args.join(' ')).not.toMatch(/cart|till/);
    expect(readdirSync(briefs)).toEqual([]);
  },
);

test.each([[[]], [['--terminal']]])('Claude Code gets it as its input, with %j', async (flags) => {
  const { sandbox, briefs, seen } = setUp();
  const header = { type: 'session', version: 3, id: 'bbbb', cwd: sandbox.workspace };
  const said = {
    type: 'message',
    id: 'a',
    parentId: null,
    message: { role: 'user', content: 'fix the cart' },
  };
  sandbox.write(
    `${sandbox.home}/.pi/agent/sessions/x/a_bbbb.jsonl`,
    `${JSON.stringify(header)}\n${JSON.stringify(said)}\n`,
  );
  sandbox.standIn('claude', LOOKS);
  const TERMINAL = sandbox.standIn(
    'term',
    `require('node:child_process').spawnSync('/bin/sh', [process.argv.at(-1)])`,
  );
  const abandoned = dirname(sandbox.write(join(briefs, 'old/brief.md'), ''));
  utimesSync(abandoned, 0, 0);

  await sandbox.run(['takeover', 'pi:bbbb', '--with', 'claude', ...flags], { env: { TERMINAL } });
  await expect
    .poll(() => existsSync(`${sandbox.home}/seen`) && readdirSync(briefs), { timeout: 10_000 })
    .toEqual([]);
  expect(seen()).toMatchObject({ args: [], text: expect.stringContaining('User: fix the cart') });
});

function codex(result) {
  return `const fs = require('node:fs');
  const seen = process.env.CODEX_HOME ? process.env.CODEX_HOME + '/../imported' : process.env.HOME + '/seen';
  if (process.argv[2] !== 'app-server') fs.writeFileSync(seen, JSON.stringify(process.argv.slice(2)));
  else require('node:readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id) console.log(JSON.stringify({ id, result: {} }));
    if (method !== 'externalAgentConfig/import') return;
    fs.copyFileSync(params.migrationItems[0].details.sessions[0].path, seen);
    console.log(JSON.stringify({ method: method + '/completed', params: { itemTypeResults: [${JSON.stringify(result)}] } }));
  });`;
}

test('Codex imports the brief as turns, and then resumes them', async () => {
  const { sandbox, briefs, seen, transcript } = setUp();
  sandbox.standIn('codex', codex({ successes: [{ target: 'thread-1' }] }));
  await sandbox.run(['takeover', 'aaaa', '--with', 'codex']);
  expect(seen()).toEqual(['resume', 'thread-1', 'Carry on.']);
  expect(sandbox.read(`${sandbox.home}/imported`)).toContain('{"role":"user","content":"and the till"}');
  expect(readdirSync(briefs)).toEqual([]);
  expect(existsSync(transcript)).toBe(true);
});

test('an import that fails says why and what to do, and leaves nothing', async () => {
  const { sandbox, briefs } = setUp();
  sandbox.standIn('codex', codex({ failures: [{ message: 'disk full' }] }));
  expect(await sandbox.run(['takeover', 'aaaa', '--with', 'codex'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/disk full\nUpdate Codex/),
  });
  expect(readdirSync(briefs)).toEqual([]);
});

test("Gemini CLI's parts hold everything, within its limits on lines", async () => {
  const { sandbox } = setUp();
  const folder = dirname(sandbox.write(`${sandbox.home}/parts/.keep`, ''));
  const text = `${'line\n\n'.repeat(2500)}${'😀'.repeat(3000)}`;
  sandbox.write(`${sandbox.home}/.gemini/trustedFolders.json`, '{"/theirs": "DO_NOT_TRUST"}');
  const { args, env } = await geminiHandOff({ text }, { folder, env: {}, paths: locatePaths(sandbox.env) });
  expect(JSON.parse(sandbox.read(env.GEMINI_CLI_TRUSTED_FOLDERS_PATH))).toEqual({
    '/theirs': 'DO_NOT_TRUST',
    [folder]: 'TRUST_FOLDER',
  });
  const parts = args
    .at(-1)
    .match(/(?<=@)\S+/g)
    .map((file) => sandbox.read(file).split('\n'));
  expect(parts.flat().join('')).toBe(text.replaceAll('\n', ''));
  expect(
    Math.max(...parts.flatMap((lines) => [lines.length, ...lines.map((line) => line.length)])),
  ).toBeLessThan(2000);
});

test('a Hermes that takes no file gets it in its environment, with nothing that it would run', async () => {
  const { sandbox } = setUp();
  sandbox.standIn('hermes', "console.log('-q, --query')");
  const place = {
    command: 'hermes',
    cwd: sandbox.workspace,
    folder: sandbox.root,
    env: sandbox.env,
    paths: locatePaths(sandbox.env),
  };
  expect(await hermesHandOff({ title: '', text: 'Fix {!open && <Menu />}', turns: [] }, place)).toEqual({
    args: ['--tui'],
    env: { HERMES_TUI_QUERY: 'Fix { !open && <Menu />}' },
  });
});
