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
        const reason = path && (await refusalToAttach(gate, path, signal));
        if (reason) return { refusal: `${path} cannot be attached. ${reason}` };
      }
      return undefined;
    },
  };
}

/** Attaching a file is consent, which leaves only the deny and ask rules. */
export function refusalToAttach(gate: Gate, path: string, signal: AbortSignal): Promise<string | undefined> {
  const prepared = {
    title: path,
    access: { effect: 'read' as const, paths: [path] },
    preview: async () => undefined,
  };
  return gate
    .review(
      {
        tool: { name: 'read' },
        prepared,
        call: { args: { path } },
        advice: { decision: 'allow', reason: '' },
      },
      signal,
    )
    .then((verdict) => (verdict.allowed ? undefined : verdict.reason), messageOf);
}
