import type { Choice, NewQuestion } from '../protocol/question.ts';
import type { PreparedCall } from '../protocol/tool.ts';
import type { ApprovalNeed } from './policy.ts';

/** As much of a call as it takes to judge it, whoever would run it. */
export type Proposal = Pick<PreparedCall, 'title' | 'access' | 'preview'>;

/** `rules` are those that an "always" would add. */
export async function approvalQuestion(
  tool: string,
  prepared: Proposal,
  needs: ApprovalNeed[],
  rules: string[],
): Promise<NewQuestion> {
  const { command, leavesSandbox } = prepared.access;
  const why = needs.flatMap((need) => ('why' in need && need.why) || []).at(0);
  const listed = rules.join(', ');
  // Nobody should agree to a rule that the row has cut short.
  const fitsRow = listed.length <= 44;
  const detail = fitsRow ? listed : 'the rules above';
  const always: Choice[] = [
    { id: 'session', label: 'Yes, for this session', detail },
    { id: 'saved', label: 'Yes, always in this folder', detail },
  ];
  return {
    kind: 'approval',
    title:
      command === undefined
        ? `Allow ${tool} ${prepared.title}?`
        : `Run this command${leavesSandbox === undefined ? '' : ' outside the sandbox'}?`,
    body:
      [command, prepared.access.detail, why, !fitsRow && `Rules: ${listed}`].filter(Boolean).join('\n\n') ||
      undefined,
    diff: await prepared.preview(),
    ...(rules.length > 0 && { rules }),
    choices: [
      { id: 'once', label: 'Yes' },
      ...(rules.length > 0 ? always : []),
      ...(leavesSandbox === undefined ? [{ id: 'turn', label: 'Yes to everything this turn' }] : []),
      ...(command === undefined
        ? []
        : [{ id: 'edit', label: 'Edit the command', input: { initial: command } }]),
      { id: 'no', label: 'No' },
      { id: 'note', label: 'No, and say why', input: { placeholder: 'what to do instead' } },
    ],
  };
}
