import { expect, test } from 'vitest';
import { fakeAgent } from '../../engine/vendor/fake-agent.ts';
import { call, occurrences } from '../../support/script.ts';
import { crew, says } from '../team/crew.ts';
import { connectTo } from './client.ts';

test('each vendor member acts as itself alone, and mail that it pulls is not injected too', async () => {
  const end = Promise.withResolvers<void>();
  const names = ['ann', 'bob'];
  const agents = names.map((name) => fakeAgent(({ taken }) => (taken(), end.promise), { name }));
  const members = names.map((name) => ({ name, agent: name, prompt: 'Work.' }));
  const { start, heardBy } = await crew({ go: says(call('team_create', { name: 'crew', members })) });
  const lead = await start();
  await expect.poll(() => agents.every(({ turns }) => turns.length === 1)).toBe(true);
  const [ann, bob] = await Promise.all(agents.map(({ terms }) => connectTo(terms[0].mcpServers[0])));

  await ann.call('team_send_message', { to: 'bob', body: 'Mind the cache.' });
  expect((await ann.call('team_read_messages')).text).toBe('No unread mail.');
  expect((await bob.call('team_read_messages')).text).toMatch(/from="ann"[^]*Mind the cache/);
  expect(await bob.call('team_delete')).toMatchObject({ isError: true });
  await ann.call('team_send_message', { to: 'lead', body: 'The first half passes.' });
  await bob.call('team_send_message', { to: 'lead', body: 'The second half fails.' });
  end.resolve();

  await lead.settled();
  expect(heardBy('go')).toMatch(/from="bob"[^<]*The second half fails/);
  expect(occurrences(heardBy('go'), 'The first half passes.')).toBe(1);
  expect(agents.map(({ turns }) => turns.length)).toEqual([1, 1]);
});
