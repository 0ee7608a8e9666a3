// A client of one session, with the interface's own link and no screen. Usage: sender SESSION_ID

import '../../bin/with-resolvers.js';
import { randomInt, randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import { liveSessions } from '../../src/host/sessions.ts';
import type { AgentEvent } from '../../src/protocol/event.ts';

/** What became of a message, whose id is also its text. One that is `returned` goes back to the user, with a reason. */
export interface Report {
  fate: 'sent' | 'accepted' | 'returned';
  id: string;
  reason?: string;
}

/** Unbuffered, so that a kill takes no report with it. */
const report = (what: Report): void => void writeSync(1, `${JSON.stringify(what)}\n`);

function hear(event: AgentEvent): void {
  if (event.type === 'accepted') report({ fate: 'accepted', id: event.id });
  if (event.type === 'rejected') report({ fate: 'returned', id: event.id, reason: event.reason });
}

function say(): void {
  const id = randomUUID();
  report({ fate: 'sent', id });
  link.send({ type: 'send', message: { id, text: id, when: randomInt(2) ? 'next-step' : 'after-run' } });
  typing = setTimeout(say, randomInt(20, 500));
}

async function hangUp(): Promise<void> {
  clearTimeout(typing);
  const { unsent } = await link.leave('hang-up');
  for (const id of unsent) report({ fate: 'returned', id, reason: 'No host took it before the hang-up.' });
  process.exit();
}

const target = { flags: { resume: process.argv[2], yolo: true } };
const link = liveSessions(process.env).link(target, hear, { questions: true, terminal: true });
let typing: NodeJS.Timeout;
process.on('SIGHUP', () => void hangUp());
say();
