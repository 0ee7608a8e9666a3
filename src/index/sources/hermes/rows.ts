// Hermes stores what its model was sent, so the user's words come wrapped in its own, or joined to another message.
import { type Fields, parseFields, parseJson, stringOf, textsOf } from '../../../system/fields.ts';

export const MESSAGE_COLUMNS = [
  'role',
  'content',
  'tool_calls',
  'tool_call_id',
  'tool_name',
  'timestamp',
  'active',
  'compacted',
  '_compressed_summary',
  'display_kind',
  'display_metadata',
];

export interface Message {
  role: unknown;
  text: string;
  row: Fields;
  /** It may repeat an earlier message, even outside the copies that compression makes. */
  restated?: boolean;
}

const PARTS_PREFIX = '\0json:';
const SUMMARY = /^\s*\[CONTEXT (?:COMPACTION|SUMMARY)/;
const SUMMARY_END = /--- END OF CONTEXT SUMMARY.*? ---/;
const BEFORE_SUMMARY = /^\[PRIOR CONTEXT[^\]]*\]([^]*?)\[END OF PRIOR CONTEXT[^\]]*\]/;
const RESTATED = /^\[STILL IN PROGRESS[^\]]*\]/;
const STEER = /(?:^|\n\n)\[OUT-OF-BAND USER MESSAGE[^\]]*\]\n([^]*?)\n\[\/OUT-OF-BAND USER MESSAGE\]/g;
const STEER_END = '\n[/OUT-OF-BAND USER MESSAGE]';
const SKILL = /^\[IMPORTANT: The user has invoked the "\/?([^"]*)" (skill,)?/;
const SKILL_WORDS = 'The user has provided the following instruction alongside the skill invocation: ';
const BUNDLE_WORDS = '\nUser instruction: ';
/** What Hermes puts before and after a request. */
const ADDED = [
  /^\[IMPORTANT: The "[^"]*" skill is auto-loaded[^]*terminal tool using the absolute path\./,
  /^\[(?:System note:|Note: model was just switched|IMPORTANT: You are running as a) [^]*?\]\n\n/,
  /\n\n--- (?:Context Warnings|Attached Context) ---\n[^]*/,
  /(?:^|\n\n)\[Your active task list was preserved across context compression\][^]*/,
];
/** The values of `display_kind` for what Hermes says to itself. */
const MACHINERY = new Set<unknown>([
  'hidden',
  'internal_notification',
  'process_complete',
  'async_delegation_complete',
  'auto_continue',
  'model_switch',
  'personality_switch',
  'failed_turn',
]);
/** Before that column, only their first words told them from the user's. */
const MACHINERY_STARTS = [
  '[System: ',
  '[IMPORTANT: Background process ',
  '[IMPORTANT: MCP servers have been reloaded',
  '[ASYNC DELEGATION ',
  '[Continuing toward ',
  "You've reached the maximum number of tool-calling iterations",
  'Continue from the compressed conversation context above.',
];

/** The messages in one row, as a person saw them. */
export function messagesIn(row: Fields): Message[] {
  const isRewound = row.active === 0 && !row.compacted;
  if (isRewound || parseFields(stringOf(row.display_metadata) ?? '{}')?.model_only) return [];
  const text = textOf(row);
  if (row.role === 'tool') return withSteers(row, text);
  if (row._compressed_summary || SUMMARY.test(text.replace(BEFORE_SUMMARY, '')))
    return withSummary(row, text);
  return MACHINERY.has(row.display_kind) ? [] : said(row, text);
}

function said(row: Fields, text: string): Message[] {
  if (row.role !== 'user') return [{ role: row.role, text, row }];
  const words = typedIn(text.replace(RESTATED, '').trim());
  return words ? [{ role: 'user', text: words, row, restated: RESTATED.test(text) }] : [];
}

/** To keep the roles alternating, a summary may share a row with a message, on either side of it. */
function withSummary(row: Fields, text: string): Message[] {
  const before = BEFORE_SUMMARY.exec(text)?.[1] ?? '';
  const [summary = '', ...after] = text.replace(BEFORE_SUMMARY, '').split(SUMMARY_END);
  const carried = [before, after.join('')].map((part) => part.trim()).filter(Boolean);
  if (carried.length === 0 && row.tool_calls) carried.push('');
  return [
    { role: 'summary', text: summary.trim(), row: { timestamp: row.timestamp } },
    ...carried.flatMap((part) => said(row, part)),
  ];
}

/** Words typed during a turn used to be added to the end of the latest result. */
function withSteers(row: Fields, text: string): Message[] {
  if (!text.endsWith(STEER_END)) return [{ role: 'tool', text, row }];
  return [
    { role: 'tool', text: text.replace(STEER, ''), row },
    ...[...text.matchAll(STEER)].map(([, words = '']) => ({
      role: 'user',
      text: words,
      row,
      restated: true,
    })),
  ];
}

function typedIn(text: string): string {
  if (MACHINERY_STARTS.some((start) => text.startsWith(start))) return '';
  const request = ADDED.reduce((rest, added) => rest.replace(added, ''), text);
  return withoutSkill(request.replace(STEER, '\n\n$1').trim());
}

/** The user's words follow a skill's text, which may quote their label, but come before a bundle's skills. */
function withoutSkill(text: string): string {
  const [, name, isSingle] = SKILL.exec(text) ?? [];
  if (name === undefined) return text;
  const words = isSingle
    ? text.split(SKILL_WORDS).slice(1).at(-1)?.split('\n\n[Runtime note:')[0]
    : text.split('\n\n[Loaded as part of the ')[0]?.split(BUNDLE_WORDS).slice(1).join(BUNDLE_WORDS);
  return `/${name} ${words ?? ''}`.trim();
}

function textOf(row: Fields): string {
  const content = stringOf(row.content) ?? '';
  if (!content.startsWith(PARTS_PREFIX)) return content;
  return textsOf(parseJson(content.slice(PARTS_PREFIX.length))).join('\n');
}
