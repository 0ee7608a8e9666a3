import { setTimeout as sleep } from 'node:timers/promises';
import { call, next, type Scene, signal } from './scene.ts';

export const TEAM_PROMPT = 'have a team look for edge cases';

/** Long enough to see the members at work in the panel. */
const WORK_MS = 4000;

const boardReady = signal();
const firstReportRead = signal();

function memberScene(file: string, taskId: string, report: string, turn: Promise<void>): Scene {
  return {
    cue: new RegExp(`Find edge cases in ${file}`),
    steps: [
      () => boardReady.given.then(() => call('team_task_update', { taskId, status: 'in_progress' })),
      call('read', { path: file }),
      async () => {
        await turn;
        await sleep(WORK_MS);
        return call('team_task_update', { taskId, status: 'completed' });
      },
      call('team_send_message', { to: 'lead', body: report }),
      // Anything more that it said would be forwarded to the lead.
      { text: '' },
    ],
  };
}

/** A lead and two members, which are real baton processes. */
export const TEAM_SCENES: Scene[] = [
  memberScene('src/cart.js', '1', 'An item with no quantity makes the total NaN.', boardReady.given),
  memberScene('src/shipping.js', '2', 'An empty cart is charged 5 for shipping.', firstReportRead.given),
  {
    cue: /makes the total NaN/,
    steps: [
      () => {
        firstReportRead.give();
        return { text: 'That is one report. Mail wakes me, so I wait for the other without polling.' };
      },
    ],
  },
  {
    cue: /empty cart is charged/,
    steps: [
      {
        text: `Both have reported. \`/team\` shows their tasks and mail, and Esc closes it.

baton also searches the past sessions of your other agents. This home holds samples from Claude Code and Codex.

${next('/find-sessions voucher')}

Press Enter on the Claude Code session to take it over in this terminal. When you are back, type: \`run the slow check\``,
      },
    ],
  },
  {
    cue: /^[^<]*(team|edge)/i,
    steps: [
      call('team_create', {
        name: 'edges',
        members: [
          { name: 'cart', prompt: 'Find edge cases in src/cart.js.' },
          { name: 'shipping', prompt: 'Find edge cases in src/shipping.js.' },
        ],
      }),
      call('team_task_create', { subject: 'Edge cases of the total' }),
      call('team_task_create', { subject: 'Edge cases of shipping' }),
      () => {
        boardReady.give();
        return { text: 'Two members are at work below. Either could be Claude Code, Codex or OpenCode.' };
      },
    ],
  },
];
