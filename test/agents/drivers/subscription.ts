import { expect, it } from 'vitest';
import { UsageLimitError, UserError } from '../../../src/system/errors.ts';
import { inTurn } from '../../support/script.ts';
import { allowanceHeaders, usageLimit } from '../../support/usage-limit.ts';
import { createRig, type Subject } from './contract/rig.ts';
import { failsWith } from './contract/scripts.ts';

/** What an agent that reports its account's allowance must do. */
export function followsSubscription(subject: Subject, name: string) {
  it('says how much of the allowance is used, and when a spent one resets', async () => {
    const soon = (Math.floor(Date.now() / 1000) + 3600) * 1000;
    // The reply gives the time, so that a recording keeps it.
    const script = inTurn({ text: String(soon), headers: allowanceHeaders(0.62, soon) }, (request) =>
      usageLimit(request, soon),
    );
    const { connect, heard } = await createRig(subject, 'allowance', script);
    const { ask } = await connect();
    await ask('Hello.');
    const resetsAt = Number(heard.text);
    expect(heard.allowance).toEqual({ name: '5-hour', used: 0.62, resetsAt });

    await expect(ask('Again.')).rejects.toMatchObject({
      message: `${name} has reached its 5-hour limit.`,
      resetsAt,
    });
    expect(heard.text).toBe(String(resetsAt));
    expect(heard.waits).toEqual([]);
  });

  it('does not take a passing rate limit for a usage limit', async () => {
    const { connect, heard } = await createRig(subject, 'rate-limit', failsWith(429, 'Slow down.'));
    const error = await (await connect()).ask('Hello.').catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error).not.toBeInstanceOf(UsageLimitError);
    expect(heard.allowance).toBeUndefined();
  });

  it('knows an account that is out of credit', async () => {
    const { connect } = await createRig(subject, 'no-credit', failsWith(402, 'Insufficient credits.'));
    const failure = (await connect()).ask('Hello.');
    await expect(failure).rejects.toBeInstanceOf(UsageLimitError);
    await expect(failure).rejects.toThrow(`${name} is out of credit`);
  });
}
