import { expect, test } from 'vitest';
import { Leadership } from '../../../src/agents/team/leadership.ts';
import { createHost } from '../../support/host.ts';

test('a team cannot be created while another is being set up, and can be after that has failed', async () => {
  const leadership = new Leadership({ host: createHost('/shop'), limits: { members: 8 } });
  const setup = Promise.withResolvers();
  const spec = { name: 'crew', members: [{ name: 'a', prompt: 'a' }] };
  const create = () => leadership.create(spec, { setUp: () => setup.promise }, new AbortController().signal);
  const [first, second] = [create(), create()];
  setup.reject(new Error('no such agent'));
  await Promise.all([
    expect(first).rejects.toThrow('no such agent'),
    expect(second).rejects.toThrow('Another team is being created'),
  ]);
  await expect(create()).rejects.toThrow('no such agent');
});
