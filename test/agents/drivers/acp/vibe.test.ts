import { expect, it } from 'vitest';
import { DRIVEN_AGENTS } from '../../../../src/agents/drivers/list.ts';
import { createRig, type Subject } from '../contract/rig.ts';
import { isSpent } from '../contract/scripts.ts';
import { driverContract } from '../contract/suite.ts';
import { countsEachTurnOnce } from './summed-usage.ts';

const { command, load } = DRIVEN_AGENTS.find(({ name }) => name === 'vibe')!;
const vibe: Subject = {
  command,
  driver: await load(),
  env: { VIBE_API_RETRY_MAX_ELAPSED_TIME: '2' },
  shell: (line) => ({ name: 'bash', args: { command: line } }),
  write: (path, content) => ({ name: 'write_file', args: { path, content } }),
  asks: true,
  refusesReadOnly: true,
};

driverContract(vibe, () => {
  countsEachTurnOnce(vibe);

  it('says that it is trying a request again', async () => {
    const { connect, heard } = await createRig(vibe, 'usage-limit', isSpent);
    await expect((await connect()).ask('Hello.')).rejects.toThrow(
      'Mistral Vibe has reached its usage limit.',
    );
    expect(heard.waits).toContain('HTTP 429 · retrying');
  });
});
