import { setTimeout as sleep } from 'node:timers/promises';
import type { Reply } from '../test/support/model-server.ts';

/** One reply of the model. A function is given what the last tool call returned. */
type Step = Reply | ((toolOutput: string) => Reply | Promise<Reply>);

export interface Scene {
  /** Matches the message that starts the scene: something typed, a task or a notice. */
  cue: RegExp;
  steps: Step[];
}

export const FIRST_PROMPT = 'fix the cart total';

const REVIEW_TASK = 'Review src/shipping.js against README.md.';
const CHECK = `import { total } from './src/cart.js';

const sum = total([{ price: 4, quantity: 3 }]);
console.log(sum === 12 ? 'the total is right' : \`expected 12, got \${sum}\`);
`;

const call = (name: string, args: object, text = ''): Reply => ({ text, calls: [{ name, args }] });
const next = (prompt: string) => `**Next, type:** \`${prompt}\``;

// The reviewer keeps working until the follow-up is answered, however slowly the newcomer types.
let followUpAnswered = () => {};
const followUp = new Promise<void>((resolve) => (followUpAnswered = resolve));
const afterFollowUp = () =>
  Promise.race([followUp.then(() => sleep(4000)), sleep(60_000, undefined, { ref: false })]);

/** The first scene whose cue matches is played. */
export const SCENES: Scene[] = [
  {
    cue: /<notice/,
    steps: [
      {
        text: `The reviewer is back, and its report woke me up: an order of exactly 50 pays for shipping, because \`>\` should be \`>=\`.

baton also searches the past sessions of your other agents. This home holds samples from Claude Code and Codex.

${next('/find-sessions voucher')}

Press Enter on the Claude Code session to take it over in this terminal. When you are back, \`/quit\` leads to the last step.`,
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
        }\n\n${next('review shipping in the background')}`,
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
        followUpAnswered();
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
2. \`review shipping in the background\`
3. \`what is left to do?\`

Then try \`/find-sessions voucher\` and \`/quit\`.`,
};
