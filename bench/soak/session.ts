import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePaths } from '../../src/config/paths.ts';
import { type ModelRequest, type Reply, startModel } from '../../test/support/model-server.ts';
import { createTempHome } from '../../test/support/temp-home.ts';
import { audit } from './audit.ts';
import { Client, type ChildStore, settle } from './client.ts';
import { descendantsOf, orphansOf } from './processes.ts';
import { childReply, isFromChild, parentReply, pick, spawnChild } from './script.ts';

export type Count = (what: string, amount?: number) => void;

/** Kills one session again and again, then lets it finish and checks its history. */
export async function soakSession(kills: number, count: Count): Promise<void> {
  const temp = createTempHome('baton-soak-');
  const store: ChildStore = { unacknowledged: new Map(), accepted: [] };
  const orphans = new Set<string>();
  let script: (request: ModelRequest) => Reply;
  const model = await startModel((request) => script(request));
  Object.assign(temp.env, { BATON_MODEL: 'scripted', BATON_BASE_URL: `${model.url}/v1` });

  async function liveAndDie(): Promise<void> {
    let spawned = false;
    let childAsked = false;
    script = (request) => {
      if (isFromChild(request)) {
        childAsked = true;
        return childReply();
      }
      if (spawned) return parentReply();
      spawned = true;
      return spawnChild(pick([true, true, false]));
    };
    const client = new Client(temp, store);
    client.say('next-step');
    const typing = setInterval(() => client.say(pick(['next-step', 'after-run'])), randomInt(40, 200));
    try {
      // Timed from a landmark, so that a slow machine does not put every kill in start-up.
      const landmark = pick(['start', 'open', 'child', 'child']);
      if (landmark === 'open') await client.until('the session opened', () => client.open);
      if (landmark === 'child') await client.until('a child asked the model', () => childAsked);
      await sleep(randomInt(600));
    } finally {
      clearInterval(typing);
      await kill(client);
    }
  }

  async function kill(client: Client): Promise<void> {
    const family = descendantsOf(client.process.pid ?? NaN);
    client.process.kill('SIGKILL');
    await client.ended;
    if (client.process.signalCode === 'SIGKILL') count('kills');
    if (!client.open) count('during start-up');
    if (client.waiting > 0) count('with messages waiting');
    if (family.some(({ name }) => /^(node|baton|MainThread)/.test(name))) count('with a sub-agent running');
    if (family.some(({ name }) => name === 'sleep')) count('with a command running');
    for (const { key, name } of await orphansOf(family, temp.root)) orphans.add(`${name} ${key}`);
  }

  try {
    for (let life = 0; life < kills; life++) await liveAndDie();
    script = () => ({ text: 'Done.' });
    await settle(temp, store);
    for (const orphan of orphans) console.error(`orphan: ${orphan}`);
    count('orphaned', orphans.size);
    count('messages accepted', store.accepted.length);
    const found = audit(locatePaths(temp.env).sessionsDb, store.sessionId ?? '', store.accepted);
    for (const [what, amount] of Object.entries(found)) count(what, amount);
  } finally {
    model.stop();
    temp.remove();
  }
}
