import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { UserError } from '../system/errors.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import { oneLine, tagged } from '../system/text.ts';
import { defineTool } from '../tools/define-tool.ts';
import { titled } from '../tools/title.ts';

/** How often the model is sent back to work before the user must ask for more. */
const MAX_REMINDERS = 25;
/** The goal is repeated in each reminder and each summary. */
const MAX_LENGTH = 4000;

const RULE =
  'Keep working until the goal is met and you have checked that, then call goal_done. ' +
  'If it cannot be met without the user, call goal_done with met: false.';

const goalSchema = z.object({
  text: z.string(),
  reminders: z.number(),
  paused: z.boolean(),
  /** The message that sets the goal, until it is delivered. It may yet be refused or dropped. */
  messageId: z.string().optional(),
});
type Goal = z.infer<typeof goalSchema>;

const briefing = ({ text }: Goal): string => `${tagged('goal', text)}\n${RULE}`;

/** `/goal`: a run that would end is sent back to work until the model calls `goal_done`. */
export function goalFeature(host: SessionHost): Feature {
  const slot = host.slot('goal', goalSchema.nullable());
  let closing = false;

  function pursued(): Goal | undefined {
    const goal = slot.get();
    return goal && !goal.paused && !goal.messageId ? goal : undefined;
  }

  function current(): Goal {
    const goal = slot.get();
    if (!goal) throw new UserError('There is no goal. Set one with /goal <text>.');
    return goal;
  }

  const tool = defineTool({
    name: 'goal_done',
    description: 'End the goal that the user set with /goal. Only while there is one.',
    schema: z.object({
      summary: z.string().describe('How you checked it, or what is in the way'),
      met: z.boolean().optional().describe('false: it cannot be met without the user'),
    }),
    effect: 'internal',
    async run({ met = true }) {
      const goal = slot.get();
      if (!goal)
        throw new UserError('The user has set no goal, so there is none to end. Just give your answer.');
      if (met) slot.set(null);
      else pause(goal, 'Goal paused: it needs you.');
      return { output: `The goal is ${met ? 'closed' : 'paused'}. Give the user your final answer.` };
    },
    title: ({ summary, met = true }, result) => titled(summary, result && (met ? 'met' : 'not met')),
  });

  function pursue(text: string): void {
    if (text.length > MAX_LENGTH) {
      throw new UserError(
        `A goal takes up to ${MAX_LENGTH} characters. Put the detail in a file and name it.`,
      );
    }
    const id = randomUUID();
    host.atomically(() => {
      slot.set({ text, reminders: 0, paused: false, messageId: id });
      host.post({ id, text });
    });
  }

  function followMessage(event: AgentEvent): void {
    if (event.type !== 'item' && event.type !== 'inbox') return;
    const goal = slot.get();
    if (!goal?.messageId) return;
    const settled = { ...goal, messageId: undefined };
    if (event.type === 'item' && event.item.id === goal.messageId) slot.set(settled);
    if (event.type === 'inbox' && !event.messages.some(({ id }) => id === goal.messageId))
      pause(settled, 'Goal paused: its message was not sent.');
  }

  function pause(goal: Goal, why: string): void {
    slot.set({ ...goal, paused: true });
    host.tell(`${why} /goal resume goes on with it, and /goal clear drops it.`, { level: 'warning' });
  }

  function show({ text, reminders, paused }: Goal): void {
    const state = paused ? 'Paused; /goal resume goes on.' : 'Active; /goal clear drops it.';
    host.tell(`Goal: ${text}\n${reminders} of ${MAX_REMINDERS} reminders used. ${state}`, { passing: true });
  }

  function clear({ text }: Goal): void {
    slot.set(null);
    const title = `goal cleared: ${oneLine(text, 60)}`;
    host.post(
      { id: randomUUID(), kind: 'notice', title, text: 'The user dropped the goal.' },
      { quiet: true },
    );
  }

  function run(argument: string): void {
    if (argument === '' || argument === 'show') return show(current());
    if (argument === 'clear') return clear(current());
    pursue(argument === 'resume' ? current().text : argument);
  }

  return {
    tools: () => (slot.get() ? [tool] : []),
    allTools: () => [tool],
    bridgedTools: () => [tool],
    commands: () => [
      { name: 'goal', summary: 'Work until it is met; also resume, clear', argument: '[text]', run },
    ],
    recap() {
      const goal = pursued();
      return goal && `## Goal\n${briefing(goal)}`;
    },
    open() {
      const goal = slot.get();
      if (goal) show(goal);
    },
    observe(event) {
      followMessage(event);
      // Leaving baton interrupts the run too, but is no verdict on the goal.
      if (event.type !== 'run-end' || event.outcome !== 'interrupted' || closing) return;
      const goal = pursued();
      if (goal) pause(goal, 'Goal paused.');
    },
    async beforeTurn(prompt) {
      const goal = slot.get();
      if (!goal?.messageId || prompt !== goal.text) return undefined;
      return { title: `goal set · up to ${MAX_REMINDERS} reminders · Esc pauses it`, text: briefing(goal) };
    },
    async beforeStop() {
      const goal = pursued();
      if (!goal) return undefined;
      if (goal.reminders >= MAX_REMINDERS) {
        pause(goal, `Goal paused: not met after ${MAX_REMINDERS} reminders.`);
        return undefined;
      }
      const reminders = goal.reminders + 1;
      slot.set({ ...goal, reminders });
      return {
        title: titled(`goal: ${oneLine(goal.text, 40)}`, `reminder ${reminders} of ${MAX_REMINDERS}`),
        text: `You stopped with the goal still open.\n${briefing(goal)}`,
      };
    },
    async close() {
      closing = true;
    },
  };
}
