import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Answer, Question } from '../../src/protocol/question.ts';
import type { Engine } from '../../src/session/engine.ts';
import { Session } from '../../src/session/session.ts';
import type { WorkBoard } from '../../src/session/work-board.ts';
import { Store } from '../../src/store/store.ts';
import { createWorkspace } from './tools.ts';

/** It reads no message, so whatever a feature posts stays in the inbox. */
const idleEngine: Engine = {
  step: ({ signal }) => once(signal, 'abort').then(() => Promise.reject(signal.reason)),
  background() {},
};

/** The host of a real session with no model, for one feature's tests. Questions get `answers` in turn, then are dismissed. */
export function createHost(workspace = '/') {
  const store = new Store(join(createWorkspace(), 'baton.db'));
  const asked: Question[] = [];
  const answers: Answer[] = [];
  const posted: unknown[] = [];

  const session = new Session({
    record: store.create({ agent: 'baton', workspace }),
    approval: 'auto',
    setUp: () => ({
      engine: idleEngine,
      features: [],
      takeOver: () => Promise.reject(new Error('no terminal')),
    }),
    emit(event) {
      if (event.type === 'inbox') posted.splice(0, Infinity, ...event.messages);
      if (event.type !== 'question') return;
      asked.push(event.question);
      session.send({
        type: 'answer',
        id: event.question.id,
        answer: answers.shift() ?? { type: 'dismissed' },
      });
    },
  });
  session.open();
  onTestFinished(() => session.close().then(() => store.close()));

  const controls = { get: (id: string) => (session.host.work as WorkBoard).controlsOf(id) };
  return Object.assign(session.host, { asked, answers, posted, controls });
}
