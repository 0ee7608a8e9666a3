import { expect } from 'vitest';
import { call } from '../../support/script.ts';
import { family } from '../family.ts';

export const creates = (...names: string[]) =>
  call('team_create', { name: 'crew', members: names.map((name) => ({ name, prompt: name })) });
export const sends = (to: string, body: string, more = {}) =>
  call('team_send_message', { to, body, ...more });
export const said = (request) => request.messages.map(({ text }) => text).join('\n');
export const offered = (request) => request.raw.tools.map((tool) => tool.function.name);

/** Gives the replies in turn, and after them only says that it is waiting. */
export const says =
  (...replies) =>
  (request) => {
    const reply = replies.shift() ?? 'Waiting.';
    return typeof reply === 'function' ? reply(request) : typeof reply === 'string' ? { text: reply } : reply;
  };

/** A lead in this process, with real members. Each member's prompt is its name, and the lead's is `go`. */
export async function crew(scripts, settings?: string) {
  const made = await family(scripts);
  if (settings) made.configure('config.yaml', `team_mode: ${settings}`);
  return {
    ...made,
    heardBy: (name: string) => said(made.requestsOf(name).at(-1) ?? { messages: [] }),
    async start(...args) {
      const lead = await made.start(...args);
      const team = () => lead.all('team').at(-1)?.team;
      return {
        ...lead,
        team,
        settled: () => expect.poll(() => lead.all('run-end').length > 0 && lead.status().state).toBe('idle'),
        membersAre: (expected: object) =>
          expect
            .poll(() => Object.fromEntries(team()?.members.map(({ name, state }) => [name, state]) ?? []))
            .toMatchObject(expected),
      };
    },
  };
}
