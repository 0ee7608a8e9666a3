import type { ApprovalMode } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { NewQuestion } from '../protocol/question.ts';

export type PlanReview = { approved: true; plan: string } | { approved: false; note?: string };

const APPROVALS: { id: ApprovalMode; label: string }[] = [
  { id: 'edits', label: 'Yes, and edit files without asking' },
  { id: 'prompt', label: 'Yes, and ask before each change' },
  { id: 'sandbox', label: 'Yes, and run commands in the sandbox too' },
];

/** Asks what to do with a plan. An approval sets the chosen mode, and gives the plan as the user left it. */
export async function reviewPlan(host: SessionHost, plan: string, signal: AbortSignal): Promise<PlanReview> {
  const answer = await host.ask(planQuestion(plan), signal);
  if (answer.type !== 'choice') return { approved: false };
  if (answer.id === 'edit') return reviewPlan(host, answer.text?.trim() || plan, signal);
  const approval = APPROVALS.find(({ id }) => id === answer.id)?.id;
  if (!approval) return { approved: false, note: answer.text?.trim() || undefined };
  host.update({ approval });
  return { approved: true, plan };
}

function planQuestion(plan: string): NewQuestion {
  return {
    kind: 'choice',
    title: 'Carry out this plan?',
    body: plan,
    choices: [
      ...APPROVALS,
      { id: 'edit', label: 'Edit the plan', input: { initial: plan } },
      { id: 'note', label: 'No, keep planning', input: { placeholder: 'what to change' } },
    ],
  };
}
