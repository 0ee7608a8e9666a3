import { expect, test } from 'vitest';
import { call, firstText, inTurn, lastText } from '../support/script.ts';
import { releasedHome, textOf, timesSent } from './home.ts';

const requestsOf = (model, task: string) => model.requests.filter((each) => firstText(each).includes(task));

test('sub-agents go on with their histories, and get an undelivered message once', async () => {
  const parent = inTurn({
    calls: [
      { name: 'agent_list', args: {} },
      { name: 'agent_message', args: { handle: 'baton#1', text: 'Count again.' } },
      { name: 'agent_message', args: { handle: 'baton#2', text: 'Carry on.' } },
    ],
  });
  const { resume, model } = await releasedHome((request) =>
    lastText(request).includes('Wake them.') ? parent(request) : { text: 'Done.' },
  );
  const baton = await resume('agents');
  await expect
    .poll(() => baton.last('work')?.work)
    .toMatchObject([
      { id: 'baton#1', title: 'Count the tests.', state: 'done', activity: 'There are 42 tests.' },
      { id: 'baton#2', title: 'Survey the licences.', state: 'stopped' },
    ]);

  await baton.say('Wake them.');
  const counter = requestsOf(model, 'Count the tests.').at(-1);
  expect(textOf(counter)).toMatch(/There are 42 tests\.[^]*Count again\./);
  const surveyor = requestsOf(model, 'Survey the licences.').at(-1);
  expect(['Include the fonts.', 'Carry on.'].map((text) => timesSent(surveyor, text))).toEqual([1, 1]);
  // The wake-up only checked on the survey, so it ends with it.
  expect(baton.last('inbox').messages).toEqual([]);
});

test('a team resumes with its members and tasks, and its unread mail arrives once', async () => {
  const report = call('team_send_message', { to: 'lead', body: 'All browsers pass.' });
  const { resume, model } = await releasedHome((request) =>
    firstText(request).includes('Test the patch.') && request.messages.at(-1).role !== 'tool'
      ? report
      : { text: 'Done.' },
  );
  const baton = await resume('team');
  const team = () => baton.last('team')?.team;
  await expect.poll(team).toMatchObject({
    name: 'release',
    members: [
      { name: 'reviewer', workId: 'reviewer@release', state: 'idle', turns: 2, unread: 0 },
      { name: 'tester', workId: 'tester@release', state: 'idle', unread: 0 },
    ],
    tasks: [
      { id: '1', subject: 'Run the suite', status: 'claimed', owner: 'tester' },
      { id: '2', subject: 'Publish', status: 'pending', blockedBy: ['1'] },
    ],
  });
  await baton.quit();

  // After a second restart, anything that was kept for sending again would show twice.
  const again = await resume('team');
  for (const id of ['reviewer@release', 'tester@release'])
    again.send({ type: 'message-work', id, text: 'Still there?' });
  again.post('Still there?');
  async function latest(task: string) {
    const find = () => requestsOf(model, task).findLast((each) => timesSent(each, 'Still there?'));
    await expect.poll(find).toBeDefined();
    return find();
  }
  const tester = await latest('Test the patch.');
  for (const mail of ['On both platforms.', 'Try Safari as well.', 'Try Edge last.', 'And Firefox.'])
    expect(timesSent(tester, mail), mail).toBe(1);
  expect(timesSent(await latest('Form a team'), 'The patch is sound.')).toBe(1);
  expect(textOf(await latest('Review the patch.'))).toContain('Reported.');
  const { mail } = again.last('team').team;
  expect(mail.slice(0, 4).map(({ from, to, state }) => [from, to, state])).toEqual([
    ['task board', 'tester', 'delivered'],
    ['lead', 'tester', 'delivered'],
    ['lead', 'tester', 'delivered'],
    ['reviewer', 'lead', 'delivered'],
  ]);
});
