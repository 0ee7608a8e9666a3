import { z } from 'zod';
import { type PlanEditor, type PlanReview, planSlot, reviewPlan } from '../../permissions/plan-review.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { Item } from '../../protocol/transcript.ts';
import { clipMiddle, tagged } from '../../system/text.ts';
import { defineTool } from '../../tools/define-tool.ts';
import { planTitle, titled } from '../../tools/title.ts';

/** An approved plan is repeated in each summary. */
const MAX_PLAN = 20_000;

const ON = 'Plan mode on';
const OFF = 'Plan mode off';
const RULE = 'Plan mode is on: you can only read. Edits, and commands that may change anything, are refused.';
const PRESENT =
  'Study the code, then call present_plan with the steps, the files and how you will check the result. ' +
  'If the user only asks a question, just answer it.';
const REPORT = 'Report what you find, and what you would change.';

interface PlanningOptions {
  /** A sub-agent is held to reading too, but the plan is its parent's to present. */
  isChild: boolean;
  editor?: PlanEditor;
}

/** What baton's own model knows of plan mode. The gate enforces it, whatever the model makes of this. */
export function planningFeature(host: SessionHost, { isChild, editor }: PlanningOptions): Feature {
  const isPlanning = (): boolean => host.info.approval === 'plan';
  const briefing = `${RULE} ${isChild ? REPORT : PRESENT}`;
  const tools = isChild ? [] : [presentPlanTool(host, editor)];
  return {
    tools: () => (isPlanning() ? tools : []),
    allTools: () => tools,
    beforeRequest(context) {
      if (isPlanning() === saysPlanning(context)) return undefined;
      return isPlanning()
        ? { title: ON, text: briefing }
        : { title: OFF, text: 'Plan mode is off. You may change files and run commands again.' };
    },
    recap() {
      const approved = planSlot(host).get()?.approved;
      const sections = [
        approved &&
          `## The plan that the user last approved\n${tagged('plan', clipMiddle(approved, MAX_PLAN))}`,
        isPlanning() && `## ${ON}\n${briefing}`,
      ];
      return sections.filter(Boolean).join('\n\n') || undefined;
    },
  };
}

/** Read from the conversation itself, so that it stays true after a compaction, a fork or a rewind. */
function saysPlanning(context: readonly Item[]): boolean {
  const notice = context.findLast((item) => item.type === 'notice' && [ON, OFF].includes(item.title));
  if (notice?.type === 'notice') return notice.title === ON;
  return context.some((item) => item.type === 'summary' && item.text.includes(RULE));
}

function presentPlanTool(host: SessionHost, editor: PlanEditor | undefined): Tool {
  return defineTool({
    name: 'present_plan',
    description: 'Only in plan mode: ask the user to approve your finished plan.',
    schema: z.object({ plan: z.string().trim().min(1).max(MAX_PLAN).describe('Markdown') }),
    effect: 'internal',
    async run({ plan }, { signal }) {
      if (host.info.approval !== 'plan')
        return { summary: 'plan mode is off', output: 'Plan mode is off, so the user was not asked.' };
      const review = await reviewPlan(host, plan, signal, editor);
      const isPrinted = !review.approved && review.unattended;
      if (isPrinted) host.emit({ type: 'reply', text: plan, parked: false });
      // The question has left the screen, and the plan with it.
      if (!isPrinted || editor)
        host.tell(review.approved ? review.plan : (review.edited ?? plan), { format: 'markdown' });
      return outcomeOf(review, plan);
    },
    title: ({ plan }, result) => titled(planTitle(plan), result?.summary),
  });
}

function outcomeOf(review: PlanReview, proposed: string): { output: string; summary: string } {
  if (review.approved && review.plan === proposed)
    return { summary: 'approved', output: 'The user approved the plan. Carry it out now.' };
  if (review.approved) {
    const output = `The user edited the plan and approved it. Carry out their version now:\n${tagged('plan', review.plan)}`;
    return { summary: 'edited and approved', output };
  }
  const edits = review.edited ? `\nThey edited it to:\n${tagged('plan', review.edited)}` : '';
  if (review.note) {
    const output = `The user sent the plan back. Revise it and present it again. They said: ${review.note}${edits}`;
    return { summary: `sent back: ${review.note}`, output };
  }
  const output = `The plan has been shown, and is not approved. End your turn in one line, without repeating it.${edits}`;
  return { summary: review.unattended ? 'nobody to approve it' : 'not approved', output };
}
