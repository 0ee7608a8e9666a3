import { UserError } from '../system/errors.ts';
import { type ApprovalMode, approvalModeSchema } from '../protocol/event.ts';
import type { SessionHost, SlashCommand } from '../protocol/feature.ts';
import type { Permissions } from './permissions.ts';

export const MODE_MEANINGS: Record<ApprovalMode, string> = {
  plan: 'only reads, and ends with a plan for you to approve',
  strict: 'asks for everything',
  prompt: 'reads the workspace freely, asks for the rest',
  edits: 'also edits the workspace freely',
  sandbox: 'also runs commands freely, inside a sandbox',
  auto: 'runs everything; deny and ask rules still hold',
};
/** `auto` is left out: a waiting call would slip through while the user passed over it. */
const NEXT: Record<ApprovalMode, ApprovalMode> = {
  prompt: 'edits',
  edits: 'plan',
  plan: 'sandbox',
  sandbox: 'strict',
  strict: 'prompt',
  auto: 'prompt',
};

export function modeLine(mode: ApprovalMode): string {
  return `Mode ${mode}: ${MODE_MEANINGS[mode]}.`;
}

export function approvalCommands(host: SessionHost, permissions: Permissions): SlashCommand[] {
  return [
    {
      name: 'approval',
      argument: '[mode]',
      summary: 'Choose what runs without asking',
      async run(argument) {
        const name = argument === 'next' ? NEXT[host.info.approval] : argument || (await pickMode(host));
        if (name === undefined) return;
        const { data: approval } = approvalModeSchema.safeParse(name.toLowerCase());
        if (!approval) throw new UserError(`The modes are: ${approvalModeSchema.options.join(', ')}.`);
        host.update({ approval });
        if (argument !== 'next') host.tell(modeLine(approval), { passing: true });
      },
    },
    {
      name: 'permissions',
      summary: 'List the allow, ask and deny rules',
      async run() {
        const { allow, ask = [], deny } = (await permissions.terms()).rules;
        const lines = [
          `Allow: ${allow.join(', ') || 'no rules'}`,
          ...(ask.length > 0 ? [`Ask: ${ask.join(', ')}`] : []),
          `Deny: ${deny.join(', ') || 'no rules'}`,
          `Rules go under "permissions" in config.yaml. Saved answers are in ${permissions.savedIn}`,
        ];
        host.tell(lines.join('\n'), { passing: true });
      },
    },
  ];
}

async function pickMode(host: SessionHost): Promise<string | undefined> {
  const answer = await host.ask({
    kind: 'choice',
    title: `Approval mode (now ${host.info.approval})`,
    choices: approvalModeSchema.options.map((id) => ({ id, label: id, detail: MODE_MEANINGS[id] })),
  });
  return answer.type === 'choice' ? answer.id : undefined;
}
