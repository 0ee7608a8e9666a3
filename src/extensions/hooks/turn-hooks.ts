import { randomUUID } from 'node:crypto';
import type { Feature, SessionHost, TurnContext } from '../../protocol/feature.ts';
import { oneLine, tagged } from '../../system/text.ts';
import type { HookReply } from './run-hook.ts';
import { type HookRunner, joined } from './runner.ts';

/** How often Stop hooks may send the model back to work before the user speaks again. */
const MAX_CONTINUATIONS = 8;

/** SessionStart, UserPromptSubmit and Stop. */
export function turnHooks(host: SessionHost, runner: HookRunner): Feature {
  const closing = new AbortController();
  const started = new Set<string>();
  /** What SessionStart hooks have to say, until a message takes it along. */
  let greetings: Promise<HookReply>[] = [];
  let source = 'startup';
  let continuations = 0;

  /** Called again before each turn, for the hooks that trust has switched on since. */
  function start(): void {
    const hooks = runner.matching('SessionStart', [source]).filter(({ command }) => !started.has(command));
    for (const { command } of hooks) started.add(command);
    if (hooks.length > 0) greetings.push(runner.run(hooks, { source }, closing.signal).then(warnIfBlocking));
  }

  function warnIfBlocking(reply: HookReply): HookReply {
    const text = `A SessionStart hook failed: ${reply.reason ?? 'it gave no reason.'}`;
    if (reply.decision === 'deny') host.tell(text, { level: 'warning' });
    return reply;
  }

  return {
    open: start,
    observe(event) {
      if (event.type === 'session' && event.items.length > 0) source = 'resume';
      if (event.type === 'run-end') continuations = 0;
    },

    async beforeTurn(prompt, signal) {
      start();
      const atStart = await untilAborted(Promise.all(greetings), signal);
      const reply = await runner.run(runner.matching('UserPromptSubmit'), { prompt }, signal);
      if (reply.halt || reply.decision === 'deny') {
        return {
          refusal: `A hook blocked this message: ${reply.halt ?? reply.reason ?? 'it gave no reason.'}`,
        };
      }
      signal.throwIfAborted();
      greetings = [];
      continuations = 0;
      const greeting = contextOf(joined(atStart.map(({ context }) => context)));
      // Through the inbox, so that it arrives once even if this message is then edited, dropped or held.
      if (greeting) host.post({ id: randomUUID(), kind: 'notice', ...greeting }, { quiet: true });
      return contextOf(reply.context);
    },

    async beforeStop(answer = '', signal) {
      const input = { stop_hook_active: continuations > 0, last_assistant_message: answer };
      const reply = await runner.run(runner.matching('Stop'), input, signal);
      if (reply.halt) {
        host.tell(`A hook ended the run: ${reply.halt}`, { level: 'warning' });
        return 'stop';
      }
      if (reply.decision !== 'deny') return undefined;
      if (++continuations > MAX_CONTINUATIONS) {
        const text = `A Stop hook kept this run going ${MAX_CONTINUATIONS} times, which is the limit. Have it check stop_hook_active.`;
        host.tell(text, { level: 'warning' });
        return undefined;
      }
      const { reason = 'The work is not finished.' } = reply;
      return {
        title: `Stop hook: ${oneLine(reason)}`,
        text: `The user's Stop hook asks you to go on.\n${tagged('hook', reason)}`,
      };
    },

    async close() {
      closing.abort();
      await Promise.all(greetings);
    },
  };
}

function contextOf(output: string | undefined): TurnContext | undefined {
  return output ? { title: `Hook: ${oneLine(output)}`, text: tagged('hook', output) } : undefined;
}

function untilAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason), { once: true });
    promise.then(resolve, reject);
  });
}
