import { estimateTokens, clipToTokens } from '../../model/tokens.ts';
import { plural, tagged } from '../../system/text.ts';
import type { ItemOf } from '../../protocol/transcript.ts';
import type { Items } from './items.ts';
import { RecentSteps, type Exchange } from './recent-steps.ts';
import { TouchedFiles } from './touched-files.ts';

/** What a successor needs of a conversation. */
export interface Digest {
  /** Tagged sections: the files, and the goal and latest summary if the start is not among the steps. */
  background: string[];
  /** The user's latest request is always one of them. */
  steps: Exchange[];
  /** A sentence or two on what is missing, if anything is. */
  omissions?: string;
}

/** `tokens` bounds the whole digest, and `callTokens` the arguments or the output of one call. */
export async function digest(items: Items, tokens: number, callTokens: number): Promise<Digest> {
  const share = (part: number): number => Math.floor(tokens * part);
  const recent = new RecentSteps({ total: tokens, message: share(0.3), call: callTokens });
  const files = new TouchedFiles();
  let goal: ItemOf<'user'> | undefined;
  let request: ItemOf<'user'> | undefined;
  let summary: string | undefined;

  for await (const item of items) {
    if (item.type === 'user' && item.text.trim() !== '') {
      request = recent.addMessage(item);
      goal ??= request;
    } else if (item.type === 'assistant') {
      recent.addReply(item);
      for (const call of item.calls) files.note(call);
    } else if (item.type === 'tool') recent.addResult(item);
    else if (item.type === 'notice') recent.addMessage(item);
    else if (item.type === 'gap') recent.skip(item.count);
    else if (item.type === 'summary') summary = clipToTokens(item.text, share(0.15));
  }

  const fileList = section('files', files.list(Math.min(share(0.1), 1000)));
  recent.shrinkTo(tokens - estimateTokens(fileList.join('')));
  const lostGoal = recent.dropped > 0 && goal !== request ? goal?.text : undefined;
  const background = [
    ...section('goal', lostGoal && clipToTokens(lostGoal, share(0.15))),
    ...section('earlier-summary', summary),
    ...fileList,
  ];
  const room = tokens - estimateTokens(background.join(''));
  recent.shrinkTo(room);

  const pinned = recent.steps.some(([item]) => item === request) ? undefined : request;
  if (pinned) recent.shrinkTo(room - estimateTokens(pinned.text));
  const steps: Exchange[] = pinned ? [[pinned], ...recent.steps] : recent.steps;
  return { background, steps, omissions: describeOmissions(recent, pinned !== undefined) };
}

function section(tag: string, text: string | undefined): string[] {
  return text ? [tagged(tag, text)] : [];
}

function describeOmissions({ dropped, shortened }: RecentSteps, requestPinned: boolean): string | undefined {
  const count = dropped - Number(requestPinned);
  const steps = `About ${plural(count, 'earlier message was', 'earlier messages were')}`;
  const sentences = [
    count > 0 && `${steps} left out${requestPinned ? ', some of them after the latest request' : ''}.`,
    shortened && 'Long texts and tool output were shortened.',
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}
