import { z } from 'zod';
import { type ApprovalMode, approvalModeSchema } from '../protocol/event.ts';
import type { SessionHost, Slot } from '../protocol/feature.ts';
import type { Choice, NewQuestion } from '../protocol/question.ts';
import { messageOf } from '../system/errors.ts';

export type PlanReview =
  | { approved: true; plan: string }
  | { approved: false; note?: string; edited?: string; unattended?: true };

/** The user's own editor. Without one, a plan is edited as the text of an answer. */
export interface PlanEditor {
  isAvailable(): boolean;
  edit(plan: string, signal: AbortSignal): Promise<string>;
}

const planStateSchema = z.object({
  planning: z.boolean().optional(),
  /** The mode that plan mode was entered from. */
  before: approvalModeSchema.optional(),
  approved: z.string().optional(),
});

export function planSlot(host: SessionHost): Slot<z.infer<typeof planStateSchema>> {
  return host.slot('plan', planStateSchema);
}

const APPROVALS: { id: ApprovalMode; label: string }[] = [
  { id: 'edits', label: 'Yes, and edit files without asking' },
  { id: 'prompt', label: 'Yes, and ask before each change' },
  { id: 'sandbox', label: 'Yes, and run commands in the sandbox too' },
];

/** Asks what to do with a plan. An approval sets the chosen mode, and gives the plan as the user left it. */
export async function reviewPlan(
  host: SessionHost,
  plan: string,
  signal: AbortSignal,
  editor?: PlanEditor,
): Promise<PlanReview> {
  const slot = planSlot(host);
  const approvals = approvalsAfter(slot.get()?.before);
  const edit = editor?.isAvailable()
    ? { id: 'edit', label: 'Edit the plan in your editor' }
    : { id: 'edit', label: 'Edit the plan', input: { initial: plan } };
  const answer = await host.ask(planQuestion(plan, [...approvals, edit]), signal);
  if (answer.type === 'unattended') return { approved: false, unattended: true };
  if (answer.type === 'dismissed') return { approved: false };

  if (answer.id === 'edit') {
    const edited =
      answer.text ??
      (await editor
        ?.edit(plan, signal)
        .catch((error: unknown) => host.tell(messageOf(error), { level: 'warning', passing: true })));
    const next = edited?.trim() || plan;
    const review = await reviewPlan(host, next, signal, editor);
    return review.approved || next === plan ? review : { edited: next, ...review };
  }
  const approval = approvals.find(({ id }) => id === answer.id)?.id;
  if (!approval) return { approved: false, note: answer.text?.trim() || undefined };
  slot.set({ ...slot.get(), approved: plan });
  host.update({ approval });
  return { approved: true, plan };
}

/** The strictest and the loosest mode are offered only to a user who came from there. */
function approvalsAfter(before: ApprovalMode | undefined): typeof APPROVALS {
  if (before === 'auto') return [...APPROVALS, { id: before, label: 'Yes, and never ask, as before' }];
  if (before === 'strict')
    return [{ id: before, label: 'Yes, and ask for everything, as before' }, ...APPROVALS];
  return APPROVALS;
}

function planQuestion(plan: string, choices: Choice[]): NewQuestion {
  return {
    kind: 'choice',
    title: 'Carry out this plan?',
    body: plan,
    format: 'markdown',
    choices: [
      ...choices,
      { id: 'note', label: 'No, keep planning', input: { placeholder: 'what to change' } },
    ],
  };
}
