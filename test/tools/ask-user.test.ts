import { expect, test } from 'vitest';
import { askUserFeature } from '../../src/tools/ask-user.ts';
import { createHost } from '../support/host.ts';
import { toolsOf } from '../support/tools.ts';

test.each([
  [{ type: 'choice', id: '1' }, 'answered: SQLite'],
  [{ type: 'choice', id: 'own', text: 'flat files' }, 'answered: flat files'],
  [{ type: 'choice', id: 'own', text: ' ' }, 'chose not to answer'],
  [{ type: 'dismissed' }, 'chose not to answer'],
  [{ type: 'unattended' }, 'say what you assumed'],
])('tells the model of the answer %j', async (answer, told) => {
  const host = createHost();
  host.answers.push(answer);
  const args = { question: 'Which store?', choices: ['Postgres', 'SQLite'] };
  expect((await toolsOf(askUserFeature(host), '/').call('ask_user', args)).output).toContain(told);
});

test('is a plain text prompt when there are no choices', async () => {
  const host = createHost();
  await toolsOf(askUserFeature(host), '/').call('ask_user', { question: 'Name?' });
  expect(host.asked).toMatchObject([{ title: 'Name?', choices: [{ input: {} }] }]);
});
