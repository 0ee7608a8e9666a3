import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { oneLine, tagged } from '../../system/text.ts';
import type { HookRunner } from './runner.ts';

/** How often hooks may send the model back to work before the user speaks again. */
const MAX_CONTINUATIONS = 8;

/** What SubagentStop adds to Stop's input. */
interface SubAgent {
  session_id: string;
  agent_id: string;
  agent_type: string;
  agent_transcript_path: string;
}

/** Stop, or in a sub-agent SubagentStop. */
export function stopHooks(host: SessionHost, runner: HookRunner, subAgent?: SubAgent): Feature {
  const event = subAgent ? 'SubagentStop' : 'Stop';
  let continuations = 0;

  return {
    observe(seen) {
      if (seen.type === 'run-end' || (seen.type === 'item' && seen.item.type === 'user')) continuations = 0;
    },

    async beforeStop(answer = '', signal) {
      const input = { ...subAgent, stop_hook_active: continuations > 0, last_assistant_message: answer };
      const reply = await runner.run(
        runner.matching(event, subAgent && [subAgent.agent_type]),
        input,
        signal,
      );
      if (reply.halt) {
        host.tell(`A hook ended the run: ${reply.halt}`, { level: 'warning' });
        return 'stop';
      }
      if (reply.decision !== 'deny') return void runner.postContext(reply.context);
      if (++continuations > MAX_CONTINUATIONS) {
        const text = `A ${event} hook kept this run going ${MAX_CONTINUATIONS} times, which is the limit. Have it check stop_hook_active.`;
        host.tell(text, { level: 'warning' });
        return undefined;
      }
      const { reason = 'The work is not finished.' } = reply;
      return {
        title: `${event} hook: ${oneLine(reason)}`,
        text: `The user's ${event} hook asks you to go on.\n${tagged('hook', reason)}`,
      };
    },
  };
}
