// Other agents store whatever baton sends them as the user's message. This takes such a message apart again.
// Transcripts outlive releases, so a wording stays here after baton has stopped using it.

import type { NewItem } from '../protocol/transcript.ts';
import { oneLine } from '../system/text.ts';

const ROLE = /^You are (?:a sub-agent: another agent wrote your task|\S+, a member of the team \S+, with )/;
/** The last fixed sentence of a role. A team's description comes before it, and may have paragraphs. */
const ROLE_CORE = /You cannot question the user\.|changed and could not do\./;
/** Ends a role, whose own prompt may have any number of paragraphs. */
export const TASK_FOLLOWS = '\n\nYour task follows.';

const BRIEF =
  /^(?:Continue (?:"([^"\n]*)"|the work), which the user began with|While you were away,) another coding agent(?: \(([^)\n]+)\))? [^\n]*Below is a record of /;
const BRIEF_ENDING =
  /^(?:Do not repeat steps that are done|Check the current state of the files)[^\n]* say so in a line and wait\.(?:\n\nThe latest request follows\.)?/m;
const QUOTED_TURNS = /^<((?:latest-)?turns)>\n(.*?)(?:\n<\/\1>|(?=\n<\/handoff>))/ms;
/** The later lines of a quoted turn are indented. */
const NEXT_TURN = /\n(?=(?:User|Assistant|Notice|Tool): )/;
const POINTER = /^(?:Carry on as this brief says: @|\/baton-brief If no brief stands above)/;
/** OpenCode adds its command's argument to the brief. */
const POINTER_AFTER_BRIEF = /^\s*If no brief stands above, read all of .*/;

const REVIEW =
  /^(Review [^\n]+ \(\d+ files?\))\.\n\n(?:The user wants you to concentrate on: (.*?)\n\n)?You are giving a second opinion on work/s;
const ASK =
  /^(?:This is a question about the conversation so far\. Answer from|You answer a question about a past conversation between)/;
const QUESTION = /^<question>\n(.*)\n<\/question>/s;
/** `tagged` lets no body hold its own tag. */
const WRAPPED =
  /(?<=^|\n\n)<(notice|mail|wakeup)(?: from="([^"\n]*)")?>\n((?:(?!<\1).)*?)\n<\/\1>(?:\n\n|\s*$)/gs;

/** How a title starts that was cut from one of these prompts. */
const TITLE =
  /^(?:Continue (?:"[^"]*"|the work), which|While you were away, another coding|Carry on as this brief|\/baton-brief |You are (?:a sub-agent: another|\S+, a member of the team)|This is a question about the conversation so far|You answer a question about a past|<(?:notice|mail|wakeup)[ >])/;
const REVIEW_TITLE = /^Review .+ \(\d+ files?\)\. (?:You are giving|The user wants)/;

export function isBatonTitle(title: string): boolean {
  return TITLE.test(title) || REVIEW_TITLE.test(title);
}

/** Whether a brief starts here and goes on in later messages, as when Codex imports it turn by turn. */
export function opensBrief(text: string): boolean {
  return BRIEF.test(text) && !text.includes('\n<handoff>\n');
}

export function closesBrief(text: string): boolean {
  return BRIEF_ENDING.test(text) && text.includes('To read the whole conversation, run: baton show ');
}

/** The parts of a message in order: baton's as notices, quoted turns as imported, and the rest as the user's. */
export function splitPrompt(text: string): NewItem[] {
  if (ROLE.test(text)) return splitRole(text);
  if (BRIEF.test(text)) return splitBrief(text);
  if (POINTER.test(text)) return [notice('Hand-off', text)];
  if (ASK.test(text)) return splitQuestion(text);
  const [, subject, focus = ''] = REVIEW.exec(text) ?? [];
  return subject ? [notice(subject, text), ...typed(focus)] : splitWrapped(text);
}

/** Without the line that announces the task, only the first paragraph of an agent type's prompt is surely baton's. */
function splitRole(text: string): NewItem[] {
  const announced = text.indexOf(TASK_FOLLOWS);
  const end = announced < 0 ? text.indexOf('\n\n', text.search(ROLE_CORE)) : announced + TASK_FOLLOWS.length;
  const [role, rest] = cut(text, end < 0 ? text.length : end);
  const task = splitPrompt(rest);
  const [first] = task;
  return [notice(first?.type === 'notice' ? first.title : 'Delegated task', role), ...task];
}

function splitBrief(text: string): NewItem[] {
  const [, subject, agent = 'baton'] = BRIEF.exec(text) ?? [];
  const recordEnd = Math.max(text.indexOf('\n</handoff>'), 0);
  const ending = BRIEF_ENDING.exec(text.slice(recordEnd));
  const [brief, rest] = cut(text, ending ? recordEnd + ending.index + ending[0].length : text.length);
  const turns = QUOTED_TURNS.exec(brief)?.[2]?.split(NEXT_TURN) ?? [];
  return [
    notice(`${subject ?? 'Hand-off'} (from ${agent})`, brief.replace(QUOTED_TURNS, '')),
    ...turns.filter(Boolean).map(importedTurn),
    ...splitPrompt(rest.replace(POINTER_AFTER_BRIEF, '').trimStart()),
  ];
}

function importedTurn(quoted: string): NewItem {
  const text = quoted.replace(/^(?:User|Assistant): /, '').replaceAll('\n  ', '\n');
  return quoted.startsWith('User: ')
    ? { type: 'user', text, imported: true }
    : { type: 'assistant', text, calls: [], imported: true };
}

function splitQuestion(text: string): NewItem[] {
  const [prompt, rest] = cut(text, text.lastIndexOf('\n<question>\n'));
  return [notice('Question about a session', prompt), ...typed(QUESTION.exec(rest)?.[1] ?? '')];
}

function splitWrapped(text: string): NewItem[] {
  const parts: NewItem[] = [];
  let from = 0;
  for (const match of text.includes('</') ? text.matchAll(WRAPPED) : []) {
    const [whole, tag, sender, body = ''] = match;
    const kind = tag === 'mail' || tag === 'wakeup' ? tag : 'notice';
    const title = sender ? `Mail from ${oneLine(sender)}` : 'Notice from baton';
    parts.push(...typed(text.slice(from, match.index).trimEnd()), {
      type: 'notice',
      kind,
      title,
      text: body,
    });
    from = match.index + whole.length;
  }
  return [...parts, ...typed(text.slice(from))];
}

function cut(text: string, at: number): [string, string] {
  return [text.slice(0, at), text.slice(at).trimStart()];
}

function notice(title: string, text: string): NewItem {
  return { type: 'notice', kind: 'notice', title, text };
}

function typed(text: string): NewItem[] {
  return text.trim() ? [{ type: 'user', text }] : [];
}
