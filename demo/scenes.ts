import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply } from '../test/support/model-server.ts';
import { usageLimit } from '../test/support/usage-limit.ts';
import { call, next, type Scene, signal } from './scene.ts';
import { TEAM_PROMPT, TEAM_SCENES } from './team-scenes.ts';

export const FIRST_PROMPT = 'fix the cart total';

const LIMIT_PROMPT = 'sum up the README';
const REVIEW_TASK = 'Review src/shipping.js against README.md.';
const CHECK = `import { total } from './src/cart.js';

const sum = total([{ price: 4, quantity: 3 }]);
console.log(sum === 12 ? 'the total is right' : \`expected 12, got \${sum}\`);
`;

// The reviewer keeps working until the follow-up is answered, however slowly the newcomer types.
const followUpAnswered = signal();
const afterFollowUp = () =>
  Promise.race([followUpAnswered.given.then(() => sleep(4000)), sleep(60_000, undefined, { ref: false })]);

/** Given once the newcomer has left baton, so that the question comes while nobody is there. */
export const detached = signal();

/** The first scene whose cue matches is played. */
export const SCENES: Scene[] = [
  ...TEAM_SCENES,
  {
    cue: /<notice[^]*cut off/,
    steps: [
      {
        text: `The README says that orders of 50 or more ship free.

The first model met its usage limit halfway. \`fallback: [local]\` in the settings had me go on in its place, and it takes over again after its reset. Claude Code and Codex stand in for each other in the same way.

${next('review shipping in the background')}`,
      },
    ],
  },
  {
    cue: /^sum/i,
    steps: [call('read', { path: 'README.md' }), (_, request) => usageLimit(request, Date.now() + 3000)],
  },
  {
    cue: /<notice/,
    steps: [
      {
        text: `The reviewer is back, and its report woke me up: an order of exactly 50 pays for shipping, because \`>\` should be \`>=\`.

Agents can also work as a team, with a task board and mail.

${next(TEAM_PROMPT)}`,
      },
    ],
  },
  {
    cue: /Review src\/shipping\.js against/,
    steps: [
      call('read', { path: 'README.md' }),
      call('read', { path: 'src/shipping.js' }),
      async () => {
        await afterFollowUp();
        return {
          text: 'An order of exactly 50 should ship free, but src/shipping.js tests `> 50`. Use `>=`.',
        };
      },
    ],
  },
  {
    cue: /slow/i,
    steps: [
      call(
        'read',
        { path: 'check.js' },
        `Work goes on without a terminal. Leave while I am at it.\n\n${next('/detach')}`,
      ),
      async () => {
        await detached.given;
        return call('bash', { command: 'node check.js --slow' });
      },
      {
        text: 'That ran in a session with no terminal of its own. Enter opens it, and `/quit` ends the tour.',
      },
    ],
  },
  {
    cue: /fix|cart/i,
    steps: [
      call('glob', { pattern: '**/*.js' }, "I'll look around first."),
      call('grep', { pattern: 'total' }),
      call('read', { path: 'src/cart.js' }),
      call(
        'edit',
        { path: 'src/cart.js', old_text: 'sum + item.price,', new_text: 'sum + item.price * item.quantity,' },
        '`total` ignores quantities. Calls that change things ask you first: allow the next three.',
      ),
      call('write', { path: 'check.js', content: CHECK }),
      call('bash', { command: 'node check.js' }),
      (output) => ({
        text: `${
          output.includes('the total is right')
            ? 'Fixed. The script is canned, but the edit and the check were real:\n\n```js\ntotal([{ price: 4, quantity: 3 }]); // 12, was 4\n```'
            : 'The check did not pass or did not run, so I cannot call this fixed. The tour goes on anyway.'
        }\n\n${next(LIMIT_PROMPT)}`,
      }),
    ],
  },
  {
    cue: /review|background/i,
    steps: [
      call('agent_spawn', { task: REVIEW_TASK, background: true }),
      {
        text: `A second baton is reviewing it, in the panel below. I am parked until it reports, but you need not wait.\n\n${next('what is left to do?')}`,
      },
    ],
  },
  {
    cue: /left|to ?do/i,
    steps: [
      () => {
        followUpAnswered.give();
        return {
          text: 'Only the shipping review. I can answer you while it runs, and its report reaches me by itself.',
        };
      },
    ],
  },
];

export const OFF_SCRIPT: Reply = {
  text: `I am a script, not a model, and know only these lines:

1. \`${FIRST_PROMPT}\`
2. \`${LIMIT_PROMPT}\`
3. \`review shipping in the background\`
4. \`what is left to do?\`
5. \`${TEAM_PROMPT}\`
6. \`run the slow check\`

Also try \`/find-sessions voucher\`, \`/sessions\` and \`/quit\`.`,
};
