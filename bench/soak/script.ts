import { randomInt, randomUUID } from 'node:crypto';
import type { ModelRequest, Reply } from '../../test/support/model-server.ts';
import { call, firstText } from '../../test/support/script.ts';

/** Outlasts the wait for orphans, and still ends by itself if baton fails to end it. */
const LONG = 'sleep 90';
export const ANSWER: Reply = { text: 'That is done, and this answer streams slowly.', chunk: 8, chunkMs: 10 };

export function pick<Each>(choices: readonly Each[]): Each {
  return choices[randomInt(choices.length)] as Each;
}

export const isFromChild = (request: ModelRequest): boolean => firstText(request).includes('soak task');

export const spawnChild = (background: boolean): Reply =>
  call('agent_spawn', { task: `soak task ${randomUUID()}`, background });

export const childReply = (): Reply =>
  pick([call('bash', { command: LONG }), call('bash', { command: `${LONG} & ${LONG}` }), ANSWER]);

export const parentReply = (): Reply =>
  pick([
    call('bash', { command: 'sleep 0.1' }),
    call('bash', { command: 'sleep 0.2', background: true }),
    call('bash', { command: LONG, background: true }),
    call('bash', { command: `trap '' TERM; ${LONG}`, background: true }),
    ANSWER,
    ANSWER,
    ANSWER,
  ]);
