import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InvalidArgumentError, Option, program } from 'commander';
import { attempt } from './attempt.ts';
import { TASKS } from './tasks.ts';

function positive(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 999999.');
  return Number(text);
}

const flags = program
  .name('npm run test:live --')
  .description('Gives small tasks to baton on a real model. A key is read from BATON_API_KEY.')
  .requiredOption('--base-url <url>', 'the server')
  .requiredOption('--model <name>', 'the model')
  .option('--provider <name>', "the server's API, as in baton's settings")
  .addOption(new Option('--only <task...>', 'run only these').choices(TASKS.map(({ name }) => name)))
  .option('--seconds <n>', 'the time allowed for each task', positive, 300)
  .option('--steps <n>', 'the replies allowed for each task', positive, 10)
  .option('--max-output-tokens <n>', 'the limit of one reply', positive, 4096)
  .parse()
  .opts();

const env = {
  BATON_BASE_URL: flags.baseUrl,
  BATON_MODEL: flags.model,
  BATON_PROVIDER: flags.provider,
  BATON_API_KEY: process.env.BATON_API_KEY,
  BATON_MAX_OUTPUT_TOKENS: String(flags.maxOutputTokens),
};
const tasks = TASKS.filter(({ name }) => flags.only?.includes(name) ?? true);
let passed = 0;
let kept: string | undefined;

for (const task of tasks) {
  const start = Date.now();
  const { faults, items } = await attempt(task, { env, seconds: flags.seconds, steps: flags.steps });
  const time = `${Math.round((Date.now() - start) / 1000)} s`.padStart(6);
  console.log(
    `${faults.length ? 'FAIL' : 'pass'}  ${task.name.padEnd(10)}${time}  ${faults.join('; ')}`.trimEnd(),
  );
  if (faults.length === 0) passed++;
  else {
    kept ??= mkdtempSync(join(tmpdir(), 'baton-live-failures-'));
    writeFileSync(join(kept, `${task.name}.json`), JSON.stringify({ faults, items }, null, 2));
  }
}

console.log(`\n${flags.model} passed ${passed} of ${tasks.length}.`);
if (kept) console.log(`The transcripts of the failures are in ${kept}`);
process.exitCode = kept ? 1 : 0;
