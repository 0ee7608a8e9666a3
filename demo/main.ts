import { cpSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { locatePaths } from '../src/config/paths.ts';
import { selfCommand } from '../src/system/program.ts';
import { startModel } from '../test/support/model-server.ts';
import { configurePeers } from '../test/support/peer-setup.ts';
import { createTempHome } from '../test/support/temp-home.ts';
import { detached, FIRST_PROMPT } from './scenes.ts';
import { playTour } from './script.ts';

if (!process.stdin.isTTY || !process.stdout.isTTY) {
  console.error('The demo is interactive: run `npm run demo` in a terminal.');
  process.exit(2);
}

const temp = createTempHome('baton-demo-');
process.on('exit', temp.remove);
process.on('SIGHUP', () => process.exit(129));
process.on('SIGTERM', () => process.exit(143));
// Ctrl+C is for baton, or for the agent that it has handed the terminal to.
process.on('SIGINT', () => {});

const model = await startModel(playTour);
const shop = join(temp.home, 'projects/shop');
const workspaces = temp.copyHistories().map((session) => session.workspace);
cpSync(new URL('shop', import.meta.url), shop, { recursive: true });
configurePeers(temp, model.url, workspaces);
const local = { model: 'scripted-local', base_url: `${model.url}/v1` };
temp.write(locatePaths(temp.env).configFile, JSON.stringify({ fallback: ['local'], profiles: { local } }));

// No key or setting of the user's gets in: only where their programs are and what their terminal can do.
const env = {
  ...temp.env,
  PATH: [temp.env.PATH, process.env.PATH].join(delimiter),
  TERM: process.env.TERM,
  COLORTERM: process.env.COLORTERM,
  NO_COLOR: process.env.NO_COLOR,
  BATON_MODEL: 'scripted-demo',
  BATON_BASE_URL: `${model.url}/v1`,
};
const inDemo = execa({ cwd: shop, env, extendEnv: false, reject: false });

async function standInUnlessInstalled(agent: string) {
  const { failed } = await inDemo(agent, ['--version'], { stdin: 'ignore', timeout: 15_000 });
  if (failed) temp.standIn(agent, readFileSync(new URL('stand-in.cjs', import.meta.url), 'utf8'));
}

async function runBaton(...args: string[]) {
  const baton = selfCommand();
  const { exitCode = 1 } = await inDemo(baton.command, [...baton.args, ...args], { stdio: 'inherit' });
  process.exitCode = exitCode;
}

/** A session that was left running must not outlive its home. */
async function stopSessions() {
  const { command, args } = selfCommand();
  const { stdout } = await inDemo(command, [...args, 'ps', '--json']);
  const live: { id: string }[] = JSON.parse(stdout);
  await Promise.all(live.map(({ id }) => inDemo(command, [...args, 'session', 'stop', id])));
}

function confirm(question: string) {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  return new Promise<boolean>((resolve) => {
    terminal.on('close', () => resolve(false));
    terminal.question(question, () => resolve(true));
  }).finally(() => terminal.close());
}

await Promise.all(['claude', 'codex'].map(standInUnlessInstalled));

console.log(`
This is the real baton with a SCRIPTED model: its replies are canned.
It runs in a temporary home, and your own files and histories are not read.

To begin, type: ${FIRST_PROMPT}
`);
await runBaton();
detached.give();

console.log('\n`baton attach` lists the live sessions. There, Space answers a question and Esc quits.');
if (await confirm('Last step: press Enter to run it, or Ctrl+C to stop. ')) await runBaton('attach');
await stopSessions();
model.stop();
console.log('\nThat was the tour. The README says how to connect a real model.');
