import { randomUUID } from 'node:crypto';
import { UserError } from '../system/errors.ts';
import type { SessionHost, SlashCommand } from '../protocol/feature.ts';
import { oneLine } from '../system/text.ts';
import type { Catalogue } from './catalogue.ts';
import type { Supervisor } from './supervisor.ts';

/** Typing it is consent, so it does not ask. The agent's answer reaches the model as any other does. */
export function spawnCommand(
  host: SessionHost,
  supervisor: Supervisor,
  catalogue: () => Promise<Catalogue>,
): SlashCommand {
  return {
    name: 'spawn',
    summary: 'Start a sub-agent, such as codex or explore',
    argument: '<agent> <task>',
    async run(argument) {
      const types = await catalogue();
      const [, agent, task] = /^(\S+)\s+(.+)$/s.exec(argument) ?? [];
      if (!task)
        throw new UserError(`Type /spawn <agent> <task>. The agents are: ${types.names.join(', ')}.`);
      const { handle } = supervisor.spawn(task, await types.setUp({ agent }));
      const title = `Started ${handle} · ${oneLine(task, 60)}`;
      const text = `The user started the sub-agent ${handle}. Its answer will come as a notice. Its task:\n${task}`;
      host.post({ id: randomUUID(), kind: 'notice', title, text }, { quiet: true });
    },
  };
}
