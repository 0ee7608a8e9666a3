import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePaths } from '../../src/config/paths.ts';
import { startModel } from '../../test/support/model-server.ts';
import { createTempHome } from '../../test/support/temp-home.ts';
import { audit } from './audit.ts';
import { type ChildStore, settle } from './client.ts';
import { hostsIn, orphansOf, signal } from './processes.ts';
import { ANSWER, parentReply, pick } from './script.ts';
import { Sender } from './senders.ts';
import type { Count } from './session.ts';
import { UnlistedWatch } from './unlisted.ts';

const CLIENTS = 3;
/** One kill in this many hits a host. Replacing one costs as much as ten clients. */
const HOST_ODDS = 10;
const PATIENCE_MS = 60_000;

/** Kills and hangs up the clients and hosts of one session, then lets it finish and checks its history. */
export async function soakHosts(kills: number, count: Count): Promise<void> {
  const temp = createTempHome('baton-soak-');
  const store: ChildStore = { unacknowledged: new Map(), accepted: [] };
  const senders: Sender[] = [];
  const present = new Set<Sender>();
  let isBusy = false;
  const model = await startModel(() => {
    model.requests.length = 0;
    return isBusy ? pick([parentReply(), ANSWER, ANSWER]) : { text: 'Done.' };
  });
  Object.assign(temp.env, { BATON_MODEL: 'scripted', BATON_BASE_URL: `${model.url}/v1` });
  const watch = new UnlistedWatch(temp, () => senders.map(({ process }) => process.pid));

  async function until(what: string, condition: () => boolean): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; !condition(); await sleep(20)) {
      if (Date.now() > deadline) throw new Error(`timed out before ${what}`);
    }
  }

  async function untilAccepted(): Promise<void> {
    const accepted = (): number => senders.flatMap((sender) => sender.messages('accepted')).length;
    const before = accepted();
    await until('a host took a message', () => accepted() > before);
  }

  function join(): void {
    const sender = new Sender(temp, store.sessionId ?? '');
    senders.push(sender);
    present.add(sender);
  }

  async function hit(): Promise<void> {
    // Timed from a landmark, so that a slow machine does not put every kill in start-up.
    if (randomInt(2) > 0) await untilAccepted();
    await sleep(randomInt(200));
    const how = pick(['SIGKILL', 'SIGKILL', 'SIGHUP'] as const);
    const hosts = randomInt(HOST_ODDS) === 0 ? hostsIn(temp.root) : [];
    const isHost = hosts.length > 0 && signal(pick(hosts).pid, how);
    if (!isHost) {
      const started = (): Sender[] => [...present].filter(({ hasStarted }) => hasStarted);
      await until('a client started', () => started().length > 0);
      const sender = pick(started());
      present.delete(sender);
      sender.process.kill(how);
      join();
    }
    count('kills');
    count(`${isHost ? 'hosts' : 'clients'} ${how === 'SIGKILL' ? 'killed' : 'hung up'}`);
  }

  async function finish(): Promise<void> {
    await untilAccepted();
    await until('every client started', () => [...present].every(({ hasStarted }) => hasStarted));
    for (const sender of present) sender.process.kill('SIGHUP');
    await Promise.all(senders.map(({ ended }) => ended));
    const unlisted = await watch.finish();
    for (const { name, key } of unlisted) console.error(`unlisted: ${name} ${key}`);
    count('unlisted', unlisted.length);
    for (const { pid } of hostsIn(temp.root)) signal(pid, 'SIGTERM');
    count('orphaned', (await orphansOf([], temp.root)).length);
    isBusy = false;
    await settle(temp, store);
  }

  function judge(): void {
    const accepted = senders.flatMap((sender) => sender.messages('accepted')).map(({ id }) => id);
    const returned = senders.flatMap((sender) => sender.messages('returned'));
    count('messages accepted', accepted.length);
    for (const { reason } of returned) count(`messages returned with: ${reason}`);
    // Only a kill may leave a client without an answer.
    for (const sender of senders.filter(({ process }) => process.signalCode !== 'SIGKILL')) {
      count('lost', sender.messages('sent').length);
      if (sender.process.exitCode !== 0) count('crashed');
    }
    const { sessionsDb } = locatePaths(temp.env);
    const refused = returned.map(({ id }) => id);
    const found = audit(sessionsDb, store.sessionId ?? '', accepted, refused);
    for (const [what, amount] of Object.entries(found)) count(what, amount);
  }

  try {
    await settle(temp, store);
    isBusy = true;
    for (let client = 0; client < CLIENTS; client++) join();
    for (let kill = 0; kill < kills; kill++) await hit();
    await finish();
    judge();
  } finally {
    watch.stop();
    for (const sender of senders) sender.process.kill('SIGKILL');
    for (const { pid } of hostsIn(temp.root)) signal(pid, 'SIGKILL');
    model.stop();
    temp.remove();
  }
}
