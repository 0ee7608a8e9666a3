import { estimateTokens, COMPACT_AT, clipToTokens } from '../../../model/tokens.ts';
import { ContextOverflowError, UserError } from '../../../system/errors.ts';
import type { ModelReply } from '../../../protocol/model.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { isWrittenCall } from '../written-call.ts';
import { type ContextBudget } from './budget.ts';
import { assignmentText, entriesOf, SUMMARISER } from './summary-prompt.ts';
import type { RequestContent } from './usage-meter.ts';

/** A server that refuses a part this small will refuse anything. */
const SMALLEST_PART = 250;
/** How often one part is asked for before its summary is given up on. */
const ATTEMPTS = 3;

interface SummaryJob {
  items: readonly Item[];
  focus: string | undefined;
  budget: ContextBudget;
  /** The names of the conversation's tools, which the summariser may try to call. */
  tools: readonly string[];
  /** `progress` is the share of the items that earlier parts covered. */
  ask(request: RequestContent, progress: number): Promise<ModelReply>;
}

/** Reads the items in as many parts as the window calls for, each with the summary of those before it. */
export async function summarise({ items, focus, budget, tools, ask }: SummaryJob): Promise<string> {
  const entries = items.flatMap(entriesOf);
  let summary = items[0]?.type === 'summary' ? items[0].text : undefined;
  const instructions = estimateTokens(SUMMARISER + (focus ?? ''));
  let space = Math.max(budget.window * COMPACT_AT - instructions - budget.summary, SMALLEST_PART);
  let done = 0;
  let failures = 0;

  do {
    // It may have been written for a larger window.
    const earlier = summary && clipToTokens(summary, space / 2);
    const part = leading(entries.slice(done), space - estimateTokens(earlier ?? ''));
    const text = assignmentText({
      earlier,
      entries: part,
      focus,
      tokens: budget.summary / 2 ** failures,
      isRetry: failures > 0,
    });
    try {
      const reply = await ask(requestOf(text), done / entries.length);
      const flaw = flawOf(reply, tools);
      if (flaw && ++failures === ATTEMPTS) throw new UserError(`After ${ATTEMPTS} tries, ${flaw}`);
      if (flaw) continue;
      failures = 0;
      // Models overshoot a word limit, and a little of that costs less than a hole in the summary.
      summary = clipToTokens(reply.text.trim(), budget.summary * 1.5);
      done += part.length;
    } catch (error) {
      if (!(error instanceof ContextOverflowError) || space <= SMALLEST_PART) throw error;
      space = Math.min(space, estimateTokens(text), error.window ?? Infinity) / 2;
    }
  } while (done < entries.length || summary === undefined);
  return summary;
}

/** Why a reply cannot stand in for the conversation, with the remedy. */
function flawOf({ text, calls, truncated }: ModelReply, tools: readonly string[]): string | undefined {
  if (truncated) {
    return 'the summary still stopped at the output limit. Raise max_output_tokens or lower reasoning_effort, then /compact.';
  }
  const remedy = 'Try /compact again, or with another /model.';
  if (calls.length > 0 || isOnlyCall(text, tools))
    return `the model still called a tool instead of summarising. ${remedy}`;
  return text.trim() ? undefined : `the summary was still empty. ${remedy}`;
}

/** Notes may quote a call, under a heading. `<call>` is the form in which the summariser is shown calls. */
function isOnlyCall(text: string, tools: readonly string[]): boolean {
  return !/^\s*#/.test(text) && (isWrittenCall(text, tools) || /^[^#]{0,300}<call tool=/.test(text));
}

/** The first entries that fit, or what fits of the very first. */
function leading(entries: readonly string[], tokens: number): string[] {
  let left = tokens;
  const end = entries.findIndex((entry) => (left -= estimateTokens(entry)) < 0);
  if (end === 0) return entries.slice(0, 1).map((entry) => clipToTokens(entry, tokens));
  return entries.slice(0, end < 0 ? undefined : end);
}

function requestOf(text: string): RequestContent {
  return { system: SUMMARISER, items: [{ type: 'user', id: 'assignment', at: 0, text }], tools: [] };
}
