import { dirname, join, resolve } from 'node:path';
import { claudeHome } from '../../../config/agent-homes.ts';
import type { DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import type { Choice } from '../../../protocol/question.ts';
import { type Fields, listOf, stringOf } from '../../../system/fields.ts';

const UNANSWERED = 'The user gave no answer. Use your own judgement, or ask in your reply.';
const NO_PLAN_MODE = 'There is no plan mode here. Give any plan in your reply.';
const OTHER: Choice = { id: 'other', label: 'Something else', input: { placeholder: 'your answer' } };
const DONE: Choice = { id: 'done', label: 'That is all' };

export const allow = (updatedInput: Fields): Fields => ({ behavior: 'allow', updatedInput });
export const deny = (message: string): Fields => ({ behavior: 'deny', message });

type DialogHandler = (input: Fields, listener: DriverListener, signal: AbortSignal) => Promise<Fields>;

/** The tools for which Claude's request for permission stands for a dialog of its own. */
export const DIALOGS = new Map<string, DialogHandler>([
  ['AskUserQuestion', askQuestions],
  ['EnterPlanMode', enterPlanMode],
  ['ExitPlanMode', submitPlan],
]);

/** Claude drafts its plan in a file of its own, outside the project. */
export function isPlanFile(path: string, { env, workspace }: DriverTerms): boolean {
  const folder = join(claudeHome({ env }, workspace), 'plans');
  return path.endsWith('.md') && dirname(resolve(workspace, path)) === folder;
}

async function askQuestions(input: Fields, listener: DriverListener, signal: AbortSignal): Promise<Fields> {
  const answers: [string, string][] = [];
  for (const question of listOf(input.questions)) {
    const picked = await askOne(question, listener, signal);
    if (!picked) return deny(UNANSWERED);
    answers.push([String(question.question), picked.join(', ')]);
  }
  return allow({ ...input, answers: Object.fromEntries(answers) });
}

/** A dialog takes one choice, so a question that takes several is asked until the user is done. */
async function askOne(
  { question, options, multiSelect }: Fields,
  listener: DriverListener,
  signal: AbortSignal,
): Promise<string[] | undefined> {
  const offered = listOf(options).map(({ label, description }, index) => ({
    id: String(index),
    label: String(label),
    detail: stringOf(description),
  }));
  const picked: string[] = [];
  do {
    const left = offered.filter(({ label }) => !picked.includes(label));
    const choices = picked.length > 0 ? [DONE, ...left, OTHER] : [...left, OTHER];
    const body = picked.length > 0 ? `Chosen: ${picked.join(', ')}` : undefined;
    const answer = await listener.ask?.({ kind: 'choice', title: String(question), body, choices }, signal);
    if (answer?.type !== 'choice') return undefined;
    if (answer.id === DONE.id) break;
    picked.push(offered.find(({ id }) => id === answer.id)?.label ?? answer.text ?? '');
  } while (multiSelect === true);
  return picked;
}

async function enterPlanMode(input: Fields, listener: DriverListener): Promise<Fields> {
  return listener.plan ? allow(input) : deny(NO_PLAN_MODE);
}

async function submitPlan(input: Fields, listener: DriverListener, signal: AbortSignal): Promise<Fields> {
  const plan = stringOf(input.plan) ?? 'The plan is in the reply above.';
  const verdict = await listener.plan?.(plan, signal);
  if (!verdict?.allowed) return deny(verdict?.reason ?? NO_PLAN_MODE);
  return allow(verdict.plan && verdict.plan !== plan ? { ...input, plan: verdict.plan } : input);
}
