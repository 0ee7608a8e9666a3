import type { Item } from '../../../protocol/transcript.ts';
import { recordedCost } from '../counts.ts';
import type { CountUsage } from '../reader.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';
import { blocksOf } from './blocks.ts';

/** An empty prompt, and the commands that only steer Aider or the shell. Any other may carry the user's words. */
const NO_REQUEST =
  /^(?:<blank>$|!|\/(?:add|chat-mode|clear|copy|copy-context|diff|drop|editor-model|exit|git|lint|load|ls|map|map-refresh|models?|multiline-mode|quit|read|read-only|reasoning-effort|reset|run|save|settings|test|think-tokens|tokens|undo|weak-model)(?:\s|$)|\/[\w-]+$)/;
/** One answer for a group of questions is logged again for each, as if it had been typed. */
const GROUP_ANSWER = /\(Y\)es\/\(N\)o.*\]: (?:all|skip)$/;
const REASONING = /^<(thinking-content-\w+)>.*?<\/\1>\s*/s;
const MODEL = /^(?:Main model|Models?): (\S+) with /;
const COST = /Cost: \$([\d.]+) (?:message|request)/;
const APPLIED = /^Applied edit to (.+)/;

/** `at` is when the session began. Its messages have no times. */
export function readSession(
  { id, at, text: session }: { id: string; at: number; text: string },
  add: (item: Item) => void,
  count?: CountUsage,
): void {
  const transcript = new TranscriptBuilder(add, at);
  const blocks = blocksOf(session);
  let model: string | undefined;
  let command: string | undefined;

  for (const [index, { type, text }] of blocks.entries()) {
    if (type === 'user') {
      // `/ask why` is logged, and then `why` again. `/help why` is followed by the manual's pages.
      const repeated =
        command !== undefined && (text === command || text.startsWith(`# Question: ${command}`));
      command = /^\/\w+\s+(.+)/s.exec(text)?.[1];
      if (!repeated && !NO_REQUEST.test(text) && !GROUP_ANSWER.test(text)) transcript.say('user', text);
    } else if (type === 'reply') {
      command = undefined;
      transcript.say('assistant', text.replace(REASONING, ''));
    } else {
      model = MODEL.exec(text)?.[1] ?? model;
      const path = APPLIED.exec(text)?.[1];
      if (path) transcript.call(String(index), 'edit', { path });
      if (path) transcript.result(String(index), text, false);
      if (!text.startsWith('Tokens: ')) continue;
      const cost = COST.exec(text);
      count?.({
        id: `${id}:${index}`,
        at,
        model,
        inputTokens: tokens(text, 'sent'),
        cachedTokens: tokens(text, 'cache hit'),
        cacheWriteTokens: tokens(text, 'cache write'),
        outputTokens: tokens(text, 'received'),
        cost: recordedCost(Number(cost?.[1])),
      });
    }
  }
  transcript.flush();
}

/** Aider writes 413, 2.7k or 15k, and once wrote 2,713. */
function tokens(report: string, label: string): number {
  const [, number = '0', thousands] =
    new RegExp(String.raw` (\d[\d,]*(?:\.\d)?)(k)? ${label}`).exec(report) ?? [];
  return Math.round(Number(number.replaceAll(',', '')) * (thousands ? 1000 : 1));
}
