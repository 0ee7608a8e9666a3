import type { Feature } from '../protocol/feature.ts';
import type { Message } from '../protocol/inbox.ts';
import { messageOf } from '../system/errors.ts';
import type { Gate } from './gate.ts';

/** A client reads an attached image itself, so the session holds its file to the rules before the model gets it. */
export function attachedImageRules(gate: Gate, inbox: { deliverable(): Message[] }): Feature {
  return {
    async beforeTurn(prompt, signal) {
      const messages = inbox.deliverable().filter(({ text }) => text === prompt);
      for (const { path } of messages.flatMap(({ images = [] }) => images)) {
        if (!path) continue;
        const access = { effect: 'read' as const, paths: [path] };
        const verdict = await gate
          .review(
            {
              tool: { name: 'read' },
              prepared: { title: path, access, preview: async () => undefined },
              call: { args: { path } },
              // Attaching it is consent, which leaves only the deny and ask rules.
              advice: { decision: 'allow', reason: '' },
            },
            signal,
          )
          .catch((error: unknown) => ({ allowed: false as const, reason: messageOf(error) }));
        if (!verdict.allowed) return { refusal: `${path} cannot be attached. ${verdict.reason}` };
      }
      return undefined;
    },
  };
}
