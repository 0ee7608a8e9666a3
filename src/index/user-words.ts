import type { Item, ToolCall } from '../protocol/transcript.ts';
import { fieldsOf, parseFields, stringOf } from '../system/fields.ts';

/** The tools through which each agent puts a plan or a question to the user. */
const PLANS = /(?:^|_)(?:present_plan|ExitPlanMode|exit_plan_mode)$/;
const ASKS = /(?:^|_)(?:ask_user|ask_user_question|AskUserQuestion|request_user_input)$|^question$/;
/** What baton, Claude Code and OpenCode write ahead of the words that the user typed on refusing a call. */
const REFUSED =
  /The user (?:refused this call|doesn't want to proceed|rejected permission|rejected this tool call)/;
const REFUSAL_REACH = 2000;

/** Each matches from the start of a result, so that output which only quotes one is not taken for the user's. */
const REFUSAL_NOTES = [
  /^(?:Error: )?The user refused this call\. They said: (.+)/s,
  /^(?:Error: )?The user rejected permission[^\n:]* feedback: (.+)/s,
  /^(?:The user rejected this tool call|Plan not approved)\. User feedback:\s*(.+)/s,
  /^(?:The user doesn't want to proceed|Permission for this tool use was denied)[^\n:]*(?:the user said|reason for the rejection):(.+)/is,
];
const REPLIES = [
  /^The user answered: (.+)/s,
  /^(?:User responded|User selected|User has provided the following answers|Plan not approved\. User feedback):\s*(.+)/s,
  /^The user (?:wants the plan changed|sent the plan back[^\n:]*): (.+)/s,
  /^The (?:user edited the plan|plan has been shown).*?\n<plan>\n(.+)\n<\/plan>/s,
  /^User has approved your plan.*?\n## Approved Plan \(edited by user\):\n(.+)/s,
  /^Plan rejected\. User feedback: (.+?)\n\nThe plan is stored at/s,
];
/** Claude Code and OpenCode list `"question"="answer"`, with no escapes, and Claude Code adds the user's notes. */
const ANSWER_LIST = /^(?:User has answered your questions|Your questions have been answered): (.+)/s;
const LIST_ENDING = /\. You can now continue with [^\n]*\s*$/;
const ANSWER = /^(.*?)"(?=\.?\s*$|, "| selected \w+:| (?:user )?notes: )/s;
const ANSWER_NOTES = / notes: (.*?)(?:, "|$)/s;
/** What agents put after the user's words, or in their place. */
const ADDED =
  /\n\nNote: The user's next message|\s*<system-reminder>|^\s*The user wants to clarify these questions/;

/** Whether the user spoke in this item: a message, an answer to a question, or the refusal of a call. */
export function isFromUser(item: Item): boolean {
  if (item.type !== 'tool') return item.type === 'user';
  return asksUser(item.name) || (item.status !== 'ok' && REFUSED.test(item.output.slice(0, REFUSAL_REACH)));
}

/** The plan that a call puts to the user. */
export function planIn({ name, args }: Pick<ToolCall, 'name' | 'args'>): string | undefined {
  return PLANS.test(name) ? stringOf(args.plan) : undefined;
}

/** What the user typed or chose in a call's result. The name is unknown if an earlier read took the call. */
export function wordsInResult(name: string | undefined, output: string, failed: boolean): string {
  const [result = ''] = failed || name === undefined || asksUser(name) ? output.split(ADDED, 1) : [];
  const note = failed ? firstCapture(REFUSAL_NOTES, result) : undefined;
  const isReply = note === undefined && (name === undefined || asksUser(name));
  const words = isReply ? (firstCapture(REPLIES, result) ?? answersIn(result).join('\n')) : note;
  return words?.split(ADDED, 1)[0]?.trim() ?? '';
}

function asksUser(name: string): boolean {
  return ASKS.test(name) || PLANS.test(name);
}

function firstCapture(patterns: RegExp[], text: string): string | undefined {
  return patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
}

function answersIn(output: string): string[] {
  const list = ANSWER_LIST.exec(output)?.[1]?.replace(LIST_ENDING, '');
  if (list !== undefined) {
    return list
      .split('"="')
      .slice(1)
      .flatMap((rest) => [ANSWER.exec(rest)?.[1] ?? rest, ANSWER_NOTES.exec(rest)?.[1] ?? []].flat())
      .filter((answer) => answer !== 'Unanswered');
  }
  // Gemini CLI gives a text for each question, and Codex a list.
  const answers = output.startsWith('{"answers":') ? fieldsOf(parseFields(output)?.answers) : {};
  return Object.values(answers)
    .flatMap((answer) => fieldsOf(answer).answers ?? answer)
    .flatMap((answer) => stringOf(answer)?.replace(/^user_note: /, '') ?? []);
}
