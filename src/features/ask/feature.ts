import { z } from 'zod';
import { formatSessionRef, parseSessionRef, resolveSession } from '../../index/session-ref.ts';
import { asBackground } from '../../index/recall.ts';
import type { Permissions } from '../../permissions/permissions.ts';
import type { Feature, SessionHost, SlashCommand } from '../../protocol/feature.ts';
import type { History, IndexedSession, PartialRef } from '../../protocol/history.ts';
import type { Model } from '../../protocol/model.ts';
import { agentNamed } from '../../registry/agents.ts';
import { unlessAborted } from '../../system/abort.ts';
import { UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { defineTool } from '../../tools/define-tool.ts';
import type { SessionAnswer } from './ask.ts';

interface AskFeatureOptions {
  history(): Promise<History>;
  env: NodeJS.ProcessEnv;
  model(): Model | undefined;
  permissions: Pick<Permissions, 'denyRules' | 'ruleAgainstAgent'>;
}

/** Models often pass the whole agent:id that a hit shows. */
const refOf = (agent: string, id: string): PartialRef =>
  parseSessionRef(id.includes(':') ? id : `${agent}:${id}`);

/** `session_ask` for the model, and `/ask-session` for the user and the finder. */
export function askFeature(host: SessionHost, { env, permissions, ...options }: AskFeatureOptions): Feature {
  async function ask(session: IndexedSession, question: string, signal: AbortSignal): Promise<SessionAnswer> {
    const [{ askSession }, history] = await Promise.all([import('./ask.ts'), options.history()]);
    async function forbids(agent: string): Promise<string | undefined> {
      const rule = await permissions.ruleAgainstAgent([agent]);
      return rule && `the rule ${rule} forbids a fork`;
    }
    return askSession(session, question, { history, env, model: options.model(), forbids, signal });
  }

  const tool = defineTool({
    name: 'session_ask',
    description: 'Ask a past session a question.',
    schema: z.object({ agent: z.string(), session_id: z.string(), question: z.string().trim().min(1) }),
    effect: 'read',
    access({ agent, session_id: id, question }) {
      const owner = agentNamed(refOf(agent, id).agent ?? '');
      // A fork starts another vendor's agent and spends the user's money, as `agent_spawn` does.
      return owner?.driver?.forks ? { effect: 'execute', host: owner.name, detail: question } : {};
    },
    async run({ agent, session_id: id, question }, { signal }) {
      const rule = (await permissions.denyRules()).forTool('session_read');
      if (rule) throw new UserError(`The user's rule ${rule} forbids this. Do not try another way.`);
      const session = await unlessAborted(signal, resolveSession(await options.history(), refOf(agent, id)));
      const { text, source } = await ask(session, question, signal);
      return { output: `${source}\n${asBackground(text)}` };
    },
    title: ({ agent, session_id: id, question }) =>
      `${oneLine(formatSessionRef(refOf(agent, id)), 24)} · ${oneLine(question, 60)}`,
  });

  async function typedQuestion(name: string): Promise<string | undefined> {
    const answer = await host.ask({
      kind: 'choice',
      title: `Ask ${name}`,
      body: 'The session is left as it is.',
      choices: [{ id: 'ask', label: 'Ask', input: { placeholder: 'your question' } }],
    });
    return answer.type === 'choice' ? answer.text?.trim() : undefined;
  }

  const command: SlashCommand = {
    name: 'ask-session',
    summary: 'Put a question to a past session',
    argument: '<agent:id> [question]',
    async run(argument) {
      const [, given = '', rest] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
      const session = await resolveSession(await options.history(), given);
      const name = `${session.agent} "${oneLine(session.title, 40)}"`;
      const question = rest || (await typedQuestion(name));
      if (!question) return;
      await host.exclusively(`asking ${name}`, async (signal) => {
        host.tell(`Asked ${name}: ${oneLine(question, 300)}`);
        try {
          const { text, source } = await ask(session, question, signal);
          host.tell(text, { format: 'markdown' });
          host.tell(source);
        } catch (error) {
          if (!signal.aborted) throw error;
          host.tell('The question was withdrawn.');
        }
      });
    },
  };

  return { tools: () => [tool], bridgedTools: () => [tool], commands: () => [command] };
}
