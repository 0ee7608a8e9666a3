import type { Feature, ProposedCall, SessionHost } from '../../protocol/feature.ts';
import { tagged } from '../../system/text.ts';
import { argumentsOf, describeCall, namesOf } from './dialect.ts';
import type { Hook, HookEvent } from './load.ts';
import { type HookRunner, joinTexts } from './runner.ts';

/** PreToolUse and PostToolUse. */
export function callHooks(
  host: SessionHost,
  runner: HookRunner,
  coverage: (rule: string, call: ProposedCall) => Promise<'all' | 'part' | 'none'>,
): Feature {
  async function hooksFor(event: HookEvent, call: ProposedCall): Promise<Hook[]> {
    const hooks: Hook[] = [];
    for (const hook of runner.matching(event, namesOf(call.name))) {
      const covered = hook.condition ? await coverage(hook.condition, call) : 'all';
      // A hook for `git *` has no say in what follows the `&&`.
      if (covered !== 'none') hooks.push({ ...hook, cannotAllow: covered === 'part' });
    }
    return hooks;
  }

  function halt(reason: string): void {
    host.tell(`A hook ended the run: ${reason}`, { level: 'warning' });
    host.interrupt();
  }

  return {
    async beforeApproval(call, signal) {
      const hooks = await hooksFor('PreToolUse', call);
      if (hooks.length === 0) return undefined;
      const reply = await runner.run(hooks, describeCall(call), signal);
      if (reply.halt) halt(reply.halt);
      const { decision, reason, updatedInput, context } = reply;
      const opening = decision === 'deny' ? 'A hook blocked this call' : 'A hook asks you to confirm this';
      return {
        decision,
        reason: reason ? `${opening}: ${reason}` : `${opening}.`,
        args: updatedInput && { ...call.args, ...argumentsOf(call.name, updatedInput) },
        note: joinTexts([
          updatedInput && `[A hook changed the input to: ${JSON.stringify(updatedInput)}]`,
          context && tagged('hook', context),
        ]),
      };
    },

    async afterCall(call, { status, output }, signal) {
      const hooks = status === 'ok' ? await hooksFor('PostToolUse', call) : [];
      if (hooks.length === 0) return undefined;
      const response = {
        success: true,
        output,
        ...(call.name === 'bash' ? { stdout: output, stderr: '' } : { filePath: call.access.paths?.[0] }),
      };
      const reply = await runner.run(hooks, { ...describeCall(call), tool_response: response }, signal);
      if (reply.halt) halt(reply.halt);
      const feedback = joinTexts([reply.decision === 'deny' ? reply.reason : undefined, reply.context]);
      return feedback ? { note: tagged('hook', feedback) } : undefined;
    },
  };
}
