import { expect, it } from 'vitest';
import { createRig, type Subject } from '../contract/rig.ts';

/** For an agent that reports the sum of its turns. */
export function countsEachTurnOnce(subject: Subject) {
  it('counts the tokens of each turn once, after a resume too', async () => {
    const { connect, heard } = await createRig(subject, 'usage', ({ tools }) => ({
      text: 'Yes.',
      inputTokens: tools.length > 0 ? 1000 : 0,
    }));
    const first = await connect();
    await first.ask('One.');
    await first.ask('Two.');
    await first.connection.close();
    await (await connect({ resume: heard.session })).ask('Three.');
    expect(heard.usage.flatMap(({ inputTokens }) => inputTokens ?? [])).toEqual([1000, 1000, 1000]);
  });
}
