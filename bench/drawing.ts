// Draws awkward replies, and queues many messages, each at two sizes. Linux only. Usage: npm run bench -- drawing [NAME...]

import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { startModel } from '../test/support/model-server.ts';
import { RpcProcess } from './rpc-process.ts';
import { prepare } from './terminal/contenders.ts';
import { type Pane, withPane } from './terminal/pane.ts';
import { printLoad, type Sample } from './terminal/report.ts';
import { cpuMs } from './terminal/usage.ts';

/** The parts are numbered, or the model client would cut the reply off as a loop. */
function filled(size: number, part: (n: number) => string): string {
  let text = '';
  for (let n = 0; text.length < size; n++) text += part(n);
  return text;
}

const REPLIES: Record<string, [size: number, reply: (size: number) => string]> = {
  json: [200_000, (size) => filled(size, (n) => `{"_id":${n},"_rev":"a"},`)],
  emphasis: [200_000, (size) => filled(size, (n) => `*a${n} __b ${n % 100 ? '' : '\n\n'}`)],
  list: [200_000, (size) => filled(size, (n) => `${'  '.repeat(n % 200)}- item ${n}\n`)],
  quote: [200_000, (size) => filled(size, (n) => `${'> '.repeat(n % 200)}line ${n}\n`)],
  fence: [
    5_000_000,
    (size) => `\`\`\`ts\n${filled(size, (n) => `const value${n} = compute(${n}, 'some text');\n`)}\`\`\``,
  ],
  table: [
    5_000_000,
    (size) => `| a | b |\n|-|-|\n${filled(size, (n) => `| row ${n} | **some** more text ${n} |\n`)}`,
  ],
};

let text: string | undefined;
const model = await startModel(() => {
  model.requests.length = 0;
  return text === undefined ? new Promise(() => {}) : { text: `${text}\n\nFINISHED`, chunk: 2000 };
});
const baton = prepare('baton', model.url);

async function begin(pane: Pane): Promise<void> {
  await pane.shown('scripted');
  pane.type('go');
  await sleep(500);
  pane.type('\r');
}

/** How long the thread that reads keys has run. Unlike the clock, this leaves out other programs' turns. */
const threadMs = ({ pid }: Pane): number =>
  Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8')) / 1e6;

/** Types all the while, and keeps the longest wait for an echo. */
async function draw(pane: Pane): Promise<Sample> {
  await begin(pane);
  const before = cpuMs(pane.pid);
  const finished = pane.shown('FINISHED').then(() => true);
  let [slowestKeyMs, heldMs] = [0, 0];
  for (let n = 0; !(await Promise.race([finished, sleep(30, false)])); n++) {
    const [typedAt, ranBefore] = [performance.now(), threadMs(pane)];
    pane.type(`\x15k${n}k`);
    slowestKeyMs = Math.max(slowestKeyMs, (await pane.shown(`k${n}k`)) - typedAt);
    heldMs = Math.max(heldMs, threadMs(pane) - ranBefore);
  }
  return { cpuMs: cpuMs(pane.pid) - before, slowestKeyMs, heldMs };
}

async function queueOnScreen(pane: Pane, count: number): Promise<Sample> {
  await begin(pane);
  await sleep(500);
  const before = { cpu: cpuMs(pane.pid), bytes: pane.bytes };
  for (let n = 1; n <= count; n++) {
    pane.type(`\x1b[200~message ${n}\x1b[201~\t`);
    await pane.shown(n > 6 ? `… ${n - 5} more` : `queued ${n}.`);
  }
  return { cpuMs: cpuMs(pane.pid) - before.cpu, kb: (pane.bytes - before.bytes) / 1024 };
}

/** Sends each message once the one before is accepted. */
class QueueClient extends RpcProcess {
  protected readonly state = { accepted: 0, listed: 0, bytes: 0, count: 0 };

  async measure(count: number): Promise<Sample> {
    this.send({ type: 'send', message: { id: 'first', text: 'go' } });
    await this.until('the first message', () => this.state.accepted > 0);
    await sleep(500);
    const before = cpuMs(this.process.pid!);
    Object.assign(this.state, { accepted: 0, bytes: 0, count });
    this.#sendNext();
    await this.until('the whole queue', () => this.state.listed === count);
    const sample = { cpuMs: cpuMs(this.process.pid!) - before, kb: this.state.bytes / 1024 };
    this.process.stdin.end();
    await this.ended;
    return sample;
  }

  protected hear(line: string): void {
    const event = JSON.parse(line);
    this.state.bytes += line.length;
    if (event.type === 'inbox') this.state.listed = event.messages.length;
    if (event.type === 'accepted' && ++this.state.accepted < this.state.count) this.#sendNext();
  }

  #sendNext(): void {
    const id = `m${this.state.accepted}`;
    this.send({ type: 'send', message: { id, text: `message ${id}`, when: 'after-run' } });
  }
}

const names = process.argv.slice(2);
const isWanted = (name: string): boolean => names.length === 0 || names.includes(name);
async function report(name: string, sample: Promise<Sample>): Promise<void> {
  const figures = Object.entries(await sample).map(([key, value]) => `${key} ${Math.round(value)}`);
  console.log(name.padEnd(20), figures.join('  '));
}

// Fills the code cache.
text = 'Hello';
await withPane(baton, [], draw);
for (const [name, [most, reply]] of Object.entries(REPLIES)) {
  for (const size of isWanted(name) ? [most / 10, most] : []) {
    text = reply(size);
    await report(`${name} ${size / 1000} KB`, withPane(baton, [], draw));
  }
}
text = undefined;
for (const count of isWanted('queue') ? [50, 500] : []) {
  await report(
    `queue ${count}, screen`,
    withPane(baton, [], (pane) => queueOnScreen(pane, count)),
  );
  await report(`queue ${count}, rpc`, new QueueClient(baton.temp, [], 60_000).measure(count));
}
printLoad([loadavg()[0]!]);
process.exit();
