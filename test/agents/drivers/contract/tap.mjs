// Runs a real agent and writes down what crosses its stdio, for replay.mjs to play back.
import { spawn } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { splitLines } from './lines.mjs';

const { program, stream, pids, root } = JSON.parse(process.env.STAND_IN);
const args = process.argv.slice(2);
// A path outside the test's folder, such as a temporary file's, differs from run to run.
const lasting = args.filter((arg) => !/^@?\//.test(arg) || arg.startsWith(root));
appendFileSync(pids, `${process.pid}\n`);
writeFileSync(stream, `${JSON.stringify({ from: 'launch', message: lasting })}\n`);

const agent = spawn(program, args, { stdio: 'pipe' });
agent.stdin.on('error', () => {});
agent.on('close', (code) => process.stdout.write('', () => process.exit(code ?? 1)));

async function relay(from, source, target) {
  for await (const line of splitLines(source)) {
    if (line.startsWith('{')) appendFileSync(stream, `{"from":"${from}","message":${line}}\n`);
    target.write(`${line}\n`);
  }
}

/** OpenCode and Hermes tell of a failed request only in its log. */
async function relayLog() {
  for await (const message of splitLines(agent.stderr)) {
    if (/"stream error"|conversation_loop: (Retrying|Non-retryable)/.test(message))
      appendFileSync(stream, `${JSON.stringify({ from: 'log', message })}\n`);
    console.error(message);
  }
}

void relayLog();
void relay('agent', agent.stdout, process.stdout);
void relay('client', process.stdin, agent.stdin).then(() => agent.stdin.end());
