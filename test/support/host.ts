import type { AgentEvent } from '../../src/protocol/event.ts';
import type { SessionHost, WorkControls } from '../../src/protocol/feature.ts';
import type { NewMessage } from '../../src/protocol/inbox.ts';
import type { Answer, NewQuestion } from '../../src/protocol/question.ts';
import type { Work } from '../../src/protocol/work.ts';

/** A session for one feature's tests, kept in memory. Questions get `answers` in turn, then are dismissed. */
export function createHost(workspace = '/') {
  const seen = {
    events: [] as AgentEvent[],
    posted: [] as (NewMessage & { quiet?: boolean })[],
    told: [] as string[],
    asked: [] as NewQuestion[],
    answers: [] as Answer[],
    controls: new Map<string, WorkControls>(),
  };
  const work = new Map<string, Work>();
  const slots = new Map<string, unknown>();
  const change = (id: string, fields?: Partial<Work>) => void work.set(id, { ...work.get(id)!, ...fields });

  const host: SessionHost = {
    info: { id: 'session-1', title: 'A session', workspace, agent: 'baton', approval: 'auto' },
    emit: (event) => void seen.events.push(event),
    post(message, options) {
      if (!seen.posted.some(({ id }) => id === message.id)) seen.posted.push({ ...message, ...options });
    },
    retract(id) {
      const index = seen.posted.findIndex((message) => message.id === id);
      if (index !== -1) seen.posted.splice(index, 1);
    },
    tell: (text) => void seen.told.push(text),
    async ask(question) {
      seen.asked.push(question);
      return seen.answers.shift() ?? { type: 'dismissed' };
    },
    slot: (key, schema) => ({
      get: () => (slots.has(key) ? schema.parse(slots.get(key)) : undefined),
      set: (value) => void slots.set(key, structuredClone(value)),
    }),
    atomically: (changes) => changes(),
    work: {
      list: () => [...work.values()],
      begin: (begun) => void work.set(begun.id, { state: 'running', startedAt: Date.now(), ...begun }),
      control: (id, controls) => void seen.controls.set(id, controls),
      update: change,
      end(id, ending, notice) {
        change(id, { activity: undefined, ...ending, endedAt: Date.now() });
        if (notice) host.post(notice);
      },
    },
  };
  return Object.assign(host, seen);
}
