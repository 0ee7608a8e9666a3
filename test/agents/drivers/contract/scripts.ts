import type { ModelRequest, Reply, Script } from '../../../support/model-server.ts';
import { usageLimit } from '../../../support/usage-limit.ts';
import type { Message } from '../../../support/wire/format.ts';

export const ANSWER = 'The cart total is computed in cents, then rounded once.';
export const FOLLOW_UP = 'Also mention the pelican.';
export const SLOW = 'slow ';

const timesSaid = ({ messages }: ModelRequest, text: string) =>
  messages
    .filter(({ role }) => role === 'user')
    .reduce((sum, each) => sum + each.text.split(text).length - 1, 0);

const slowly = (words: number): Reply => ({ text: SLOW.repeat(words), chunk: SLOW.length, chunkMs: 150 });

/** Requests with no tools are the agent's own errands, such as naming the session. */
const script =
  (reply: Script): Script =>
  (request) =>
    request.tools.length === 0 ? { text: 'Errand' } : reply(request);

// Replies say what the model was sent, so that a recording keeps the evidence.
export const answers = script(() => ({ text: ANSWER, chunk: 20, chunkMs: 50 }));

export const countsFollowUps = script((request) => {
  const times = timesSaid(request, FOLLOW_UP);
  return times > 0 ? { text: `Follow-ups: ${times}.` } : slowly(12);
});

export const ramblesUntilFollowUp = script((request) =>
  timesSaid(request, FOLLOW_UP) > 0 ? { text: 'Back again.' } : slowly(400),
);

export const recalls = script((request) => ({ text: `Walruses: ${timesSaid(request, 'walrus')}.` }));

export const failsWith = (status: number, text: string) => script(() => ({ status, text }));

export const isSpent = script((request) => usageLimit(request, Date.now() + 3_600_000));

/** Makes the calls one after another, whatever comes of them. */
export const makesCalls = (
  calls: () => NonNullable<Reply['calls']>,
  conclude = (_result: Message) => 'Done.',
) =>
  script(({ messages }) => {
    const call = calls()[messages.filter(({ role }) => role === 'tool').length];
    return call ? { calls: [call] } : { text: conclude(messages[messages.length - 1]) };
  });
