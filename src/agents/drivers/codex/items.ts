import { parse } from 'unbash';
import { type Fields, fieldsOf, listOf, stringOf, textsOf } from '../../../system/fields.ts';
import { wrappedScript } from '../../../index/sources/shell-wrapper.ts';
import type { DriverListener } from '../../../protocol/driver.ts';
import { diffTexts } from '../../../workspace/diff.ts';
import type { ToolUse } from '../tool-use.ts';

type Result = Parameters<DriverListener['callEnd']>[0];

const STATUSES = new Map<unknown, Result['status']>([
  ['failed', 'error'],
  ['declined', 'denied'],
  ['interrupted', 'interrupted'],
]);

const AGENT_CALL_TITLES = new Map<unknown, string>([
  ['wait', 'Wait for sub-agents'],
  ['listAgents', 'List sub-agents'],
  ['resumeAgent', 'Resume a sub-agent'],
  ['interruptAgent', 'Interrupt a sub-agent'],
  ['closeAgent', 'Close a sub-agent'],
]);

/** The call that an item of a thread stands for, if it is one. */
export function toolUseOf(item: Fields): ToolUse | undefined {
  const id = stringOf(item.id) ?? '';
  switch (item.type) {
    case 'commandExecution':
      return commandUse(id, stringOf(item.command) ?? '');
    case 'fileChange': {
      const paths = changedPaths(item);
      const creates = listOf(item.changes).every(({ kind }) => fieldsOf(kind).type === 'add');
      return { id, name: creates ? 'write' : 'edit', args: { paths }, path: paths[0] };
    }
    case 'mcpToolCall':
      return { id, name: `mcp__${item.server}__${item.tool}`, args: fieldsOf(item.arguments) };
    case 'webSearch':
      return { id, name: 'web_search', args: { query: item.query } };
    case 'imageView':
      return { id, name: 'read', args: { path: item.path }, path: stringOf(item.path) };
    case 'collabAgentToolCall':
      return {
        id,
        name: 'agent',
        args: { description: item.prompt ?? AGENT_CALL_TITLES.get(item.tool) ?? item.tool },
      };
    default:
      return undefined;
  }
}

export function commandUse(id: string, line: string): ToolUse {
  return { id, name: 'bash', args: { command: wrappedScript(wordsOf(line)) ?? line } };
}

export function resultOf(item: Fields): Result {
  const output =
    stringOf(item.aggregatedOutput) ??
    stringOf(fieldsOf(item.error).message) ??
    [...textsOf(fieldsOf(item.result).content), ...reportsOf(item)].join('\n');
  const status = STATUSES.get(item.status) ?? 'ok';
  return {
    callId: stringOf(item.id) ?? '',
    status,
    output,
    diff: status === 'ok' ? diffOf(item) : undefined,
  };
}

/** What the sub-agents that a call waited for had to say. */
function reportsOf({ agentsStates }: Fields): string[] {
  return Object.values(fieldsOf(agentsStates)).flatMap((state) => stringOf(fieldsOf(state).message) ?? []);
}

/** A move touches both of its ends. */
export function changedPaths(item: Fields): string[] {
  return listOf(item.changes).flatMap(({ path, kind }) =>
    [path, fieldsOf(kind).move_path].flatMap((each) => stringOf(each) ?? []),
  );
}

export function diffOf(item: Fields): string | undefined {
  const changes = listOf(item.changes);
  const parts = changes.map((change) => (changes.length > 1 ? `${change.path}\n` : '') + hunksOf(change));
  return stringOf(parts.join('\n'));
}

/** For a file that is added or deleted, Codex's `diff` is the bare content. */
function hunksOf({ kind, diff }: Fields): string {
  const text = stringOf(diff) ?? '';
  const { type } = fieldsOf(kind);
  if (type === 'add') return diffTexts('', text).text;
  return type === 'delete'
    ? diffTexts(text, '').text
    : text.replace(/\n+(?=Moved to: .*$)/, '\n').replace(/\n$/, '');
}

/** Codex joins a command's words with shell quoting. Anything but one plain command has no words. */
function wordsOf(line: string): string[] | undefined {
  const { commands, errors } = parse(line);
  const command = commands[0]?.command;
  if (errors?.length || commands.length !== 1 || command?.type !== 'Command') return undefined;
  if (command.prefix.length > 0 || command.redirects.length > 0) return undefined;
  return [command.name, ...command.args].map((word) => (word?.type === 'Word' ? word.value : ''));
}
