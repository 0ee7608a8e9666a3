import type { Feature } from '../../protocol/feature.ts';
import { unlessAborted } from '../../system/abort.ts';
import { UserError } from '../../system/errors.ts';
import { clipMiddle } from '../../system/text.ts';
import type { HookReply } from './run-hook.ts';
import { contextOf, type HookRunner, joinTexts } from './runner.ts';

/** SessionStart, UserPromptSubmit, PreCompact and SessionEnd. */
export function turnHooks(runner: HookRunner): Feature {
  const closing = new AbortController();
  const started = new Set<string>();
  /** The replies of SessionStart hooks, which go to the model with the next message. */
  let startReplies: Promise<HookReply>[] = [];
  let source = 'startup';

  /** Called again before each turn, for the hooks that trust has switched on since. */
  function start(): void {
    const hooks = runner.matching('SessionStart', [source]).filter(({ id }) => !started.has(id));
    for (const { id } of hooks) started.add(id);
    if (hooks.length > 0) startReplies.push(runner.announce(hooks, { source }, closing.signal));
  }

  return {
    open: start,
    observe(event) {
      if (event.type === 'session' && event.items.length > 0) source = 'resume';
    },

    async beforeTurn(prompt, signal) {
      start();
      const atStart = await unlessAborted(signal, Promise.all(startReplies));
      const reply = await runner.run(runner.matching('UserPromptSubmit'), { prompt }, signal);
      if (reply.halt || reply.decision === 'deny') {
        return {
          refusal: `A hook blocked this message: ${reply.halt ?? reply.reason ?? 'it gave no reason.'}`,
        };
      }
      signal.throwIfAborted();
      startReplies = [];
      // Apart from the message, which may yet be edited, dropped or held.
      runner.postContext(joinTexts(atStart.map(({ context }) => context)));
      return contextOf(reply.context);
    },

    async beforeCompact(trigger, focus, signal) {
      const input = { trigger, custom_instructions: focus ?? null };
      const { decision, reason, halt, context } = await runner.run(
        runner.matching('PreCompact', [trigger]),
        input,
        signal,
      );
      if (halt || decision === 'deny')
        throw new UserError(`A hook blocked it: ${halt ?? reason ?? 'it gave no reason.'}`);
      // It is repeated in every summarising request.
      return context && clipMiddle(context, 2000);
    },

    async afterCompact(signal) {
      const hooks = runner.matching('SessionStart', ['compact']);
      runner.postContext((await runner.announce(hooks, { source: 'compact' }, signal)).context);
    },

    async close() {
      closing.abort();
      const ending = runner.matching('SessionEnd', ['other']);
      await Promise.all([
        ...startReplies,
        runner.announce(ending, { reason: 'other' }, new AbortController().signal),
      ]);
    },
  };
}
