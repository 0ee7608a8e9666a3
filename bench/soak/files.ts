import { randomInt } from 'node:crypto';
import { existsSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentEvent } from '../../src/protocol/event.ts';
import { parseJson } from '../../src/system/fields.ts';
import { type Reply, startModel } from '../../test/support/model-server.ts';
import { call } from '../../test/support/script.ts';
import { createTempHome } from '../../test/support/temp-home.ts';
import { Client, type ChildStore } from './client.ts';
import type { Count } from './session.ts';

const NAMES = ['a.txt', 'b.txt', 'c.txt', 'd.txt'];
/** Large, so that a kill often falls inside a write. */
const FILLER = 'a line that fills the file\n'.repeat(100_000);
const [OLD, NEW] = [`old\n${FILLER}`, `new\n${FILLER}`];
const PHASES = ['an edit', '/undo', '/redo'] as const;

/** Agrees to whatever `/undo` asks. */
class UndoClient extends Client {
  #reports: string[] = [];

  /** Resolves to what baton said. */
  async slash(name: 'undo' | 'redo'): Promise<string> {
    await this.until('the session was idle', () => this.open && this.idle);
    this.#reports = [];
    this.send({ type: 'slash', name, argument: '' });
    await this.until(`/${name} ended`, () => this.#reports.length > 0 || this.process.killed);
    return this.#reports.join();
  }

  protected override hear(line: string): void {
    super.hear(line);
    const event = parseJson(line) as AgentEvent | undefined;
    if (event?.type === 'question')
      this.send({ type: 'answer', id: event.question.id, answer: { type: 'choice', id: 'overwrite' } });
    if (
      event?.type === 'item' &&
      event.item.type === 'info' &&
      /^(Undid|Redid|There is nothing)/.test(event.item.text)
    )
      this.#reports.push(event.item.text);
  }
}

/** Kills baton as it changes files. Each must be whole, and `/undo` must then bring back the originals. */
export async function soakFiles(kills: number, count: Count): Promise<void> {
  for (let life = 0; life < kills; life++) await killDuring(PHASES[life % PHASES.length] ?? 'an edit', count);
}

async function killDuring(phase: (typeof PHASES)[number], count: Count): Promise<void> {
  const temp = createTempHome('baton-soak-');
  const store: ChildStore = { unacknowledged: new Map(), accepted: [] };
  const replies: Reply[] = NAMES.flatMap((path) => [
    call('read', { path, limit: 1 }),
    call('edit', { path, old_text: 'old', new_text: 'new' }),
  ]);
  const model = await startModel(() => replies.shift() ?? { text: 'Done.' });
  Object.assign(temp.env, { BATON_MODEL: 'scripted', BATON_BASE_URL: `${model.url}/v1` });
  for (const name of NAMES) temp.write(name, OLD);
  const contents = (): string[] =>
    NAMES.map((name) => (existsSync(join(temp.workspace, name)) ? temp.read(name) : ''));
  let client = new UndoClient(temp, store);

  /** Timed from the first change on disk, so that the kill falls among the writes on any machine. */
  async function kill(start: () => unknown): Promise<void> {
    const victim = client;
    const watcher = watch(temp.workspace).once('change', () => {
      void sleep(randomInt(25)).then(() => victim.process.kill('SIGKILL'));
    });
    await start();
    await victim.until(`a kill during ${phase}`, () => victim.process.killed).finally(() => watcher.close());
    await victim.ended;
  }

  try {
    if (phase === 'an edit') await kill(() => client.say('next-step'));
    else {
      client.say('next-step');
      await client.until('the edits ended', () => replies.length === 0 && client.idle);
      if (phase === '/redo') await client.slash('undo');
      await kill(() => client.slash(phase === '/undo' ? 'undo' : 'redo'));
    }
    count('kills');
    count(`during ${phase}`);
    if (readdirSync(temp.workspace).length > NAMES.length) count('with a file half written');
    count('torn', contents().filter((content) => content !== OLD && content !== NEW).length);

    replies.length = 0;
    client = new UndoClient(temp, store);
    await client.slash('undo');
    const strays = readdirSync(temp.workspace).filter((name) => !NAMES.includes(name));
    count('unrestored', contents().filter((content) => content !== OLD).length + strays.length);
  } finally {
    client.process.kill('SIGKILL');
    await client.ended;
    model.stop();
    temp.remove();
  }
}
