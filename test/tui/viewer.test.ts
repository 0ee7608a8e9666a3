import { expect, test } from 'vitest';
import { item, KEYS, openTui } from './harness.ts';

const call = (fields) => item({ type: 'tool', callId: 'c', status: 'ok', output: '', ...fields });
const STEPS = [
  item({ type: 'user', text: 'Fix the total' }),
  item({
    type: 'assistant',
    text: '',
    calls: [],
    reasoning: 'The sum leaves out how many of each there are.',
  }),
  call({ name: 'edit', title: 'src/cart.js', diff: '@@ -2 +2 @@\n-sum + price\n+sum + price * quantity' }),
  call({ name: 'bash', title: 'npm test', output: 'cart.test.js\n12 passed\n' }),
  item({ type: 'assistant', text: 'The total now counts quantities.', calls: [] }),
];

test.each([
  ['details', 40],
  ['details', 80],
  ['help', 40],
  ['help', 80],
])('/%s at %i columns', async (command, columns) => {
  const tui = await openTui({ columns });
  tui.emit(...STEPS);
  tui.type(`/${command}${KEYS.enter}`);
  await tui.shows('esc to close');
  const screen = await tui.text();
  expect(screen).not.toMatch(/…$/);
  expect(`\n${screen}\n`).toMatchSnapshot();
});
