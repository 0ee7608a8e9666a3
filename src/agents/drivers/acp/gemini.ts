import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Driver, DriverTerms } from '../../../protocol/driver.ts';
import type { AcpLaunch, Dialect } from './dialect.ts';
import { acpDriver } from './driver.ts';

const NAMES = new Map([
  ['google_web_search', 'web_search'],
  ['grep_search', 'grep'],
  ['list_directory', 'ls'],
  ['read_file', 'read'],
  ['replace', 'edit'],
  ['run_shell_command', 'bash'],
  ['write_file', 'write'],
  ['write_todos', 'todo_write'],
]);
const INTERNAL = ['write_todos', 'update_topic', 'list_background_processes', 'read_background_output'];
/** What follows these would not be asked about: a sub-agent's calls, or a change of approval mode. */
const WITHHELD = ['invoke_agent', 'enter_plan_mode'];
const CHANGING = ['run_shell_command', 'write_file', 'replace'];

/** It cannot be steered: a second prompt cancels the turn and erases the first. */
const dialect: Omit<Dialect, 'loginHint'> = {
  name: 'Gemini CLI',
  launch,
  enforcesReadOnly: true,
  mode: 'default',
  neverSaved: /Invalid session identifier|No previous sessions/,
  // It sends no input. The id starts with the tool, a command is the title, and its folder is in a note.
  identify({ id, title, note }) {
    const tool = /^(\w+?)__/.exec(id)?.[1];
    if (!tool) return {};
    const shell = { command: title, cwd: /^\[in (.+?)\](?: [([]|$)/s.exec(note)?.[1] };
    const args = tool === 'run_shell_command' ? shell : {};
    return { name: NAMES.get(tool) ?? tool, args, internal: INTERNAL.includes(tool) };
  },
};

export function geminiDriver(loginHint: string): Driver {
  return acpDriver({ ...dialect, loginHint });
}

async function launch(terms: DriverTerms): Promise<AcpLaunch> {
  const folder = await mkdtemp(join(tmpdir(), 'baton-gemini-'));
  const file = join(folder, 'policy.toml');
  await writeFile(file, policyFor(terms));
  return {
    // The first outranks all of the user's settings, but is ignored on a machine that has system policies.
    args: ['--acp', '--approval-mode', 'default', '--admin-policy', file, '--policy', file],
    cleanUp: () => rm(folder, { recursive: true, force: true }),
  };
}

function policyFor({ readOnly, mcpServers }: DriverTerms): string {
  const rules = [
    { toolName: '*', decision: 'ask_user', priority: 996 },
    // A rule with a pattern also covers the commands that Gemini takes to be safe.
    { toolName: 'run_shell_command', argsPattern: '.', decision: 'ask_user', priority: 997 },
    ...mcpServers.map(({ name }) => ({ toolName: '*', mcpName: name, decision: 'allow', priority: 998 })),
    { toolName: [...WITHHELD, ...(readOnly ? CHANGING : [])], decision: 'deny', priority: 999 },
  ];
  const lines = rules.flatMap((rule) => [
    '[[rule]]',
    ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
  ]);
  return `${lines.join('\n')}\n`;
}
