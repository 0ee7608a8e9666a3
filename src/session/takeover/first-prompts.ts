// How each agent's own interface is given a brief. Other users of the machine can read a command line, so none is on one.
import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { inheritedConfig } from '../../agents/drivers/acp/opencode.ts';
import type { Launch } from '../../protocol/history.ts';
import type { HandOff, LocalMachine } from '../../registry/descriptor.ts';
import { fieldsOf, parseFields } from '../../system/fields.ts';

export const CARRY_ON = 'Carry on.';
const HELP_MS = 20_000;
/** Gemini CLI cuts an attached file at 2,000 lines, and a line at 2,000 characters. */
const GEMINI_LINES = 1900;
const GEMINI_LINE = /[^\n]{1,950}\n?|\n/gu;

/** For one that reads a prompt from its input, and then keys from the terminal. An `@` mention would be cut short. */
export const pipedHandOff: HandOff = async ({ text }, { folder }) => ({
  args: [],
  input: await write(folder, 'brief.md', text),
});

/** Up to version 0.19 it takes no file, but its TUI takes a prompt from the environment. */
export const hermesHandOff: HandOff = async ({ text }, { command, cwd, folder, env }) => {
  const help = await execa(command, ['chat', '--help'], {
    cwd,
    env,
    stdin: 'ignore',
    reject: false,
    timeout: HELP_MS,
  });
  if (help.stdout?.includes('--query-file'))
    return { args: ['chat', '--query-file', await write(folder, 'brief.md', text)] };
  // The TUI would run `{!command}` in a shell.
  return { args: ['--tui'], env: { HERMES_TUI_QUERY: text.replaceAll('{!', '{ !') } };
};

export const gooseHandOff: HandOff = async ({ text }, { folder }) => ({
  args: ['run', '--interactive', '--instructions', await write(folder, 'brief.md', text)],
});

/** A read-only file in the chat, sent with whatever the user types. Aider would exit after a `--message-file`. */
export const aiderHandOff: HandOff = async ({ text }, { folder }) => ({
  args: ['--read', await write(folder, 'brief.md', text)],
});

/** A copy of a session that holds the brief. An attached file would put its path in the title. */
export const piHandOff: HandOff = async ({ text }, { folder, cwd }) => {
  const now = new Date();
  const message = { role: 'user', content: [{ type: 'text', text }], timestamp: now.getTime() };
  const lines = [
    { type: 'session', version: 3, id: randomUUID(), timestamp: now, cwd },
    { type: 'message', id: 'brief', parentId: null, timestamp: now, message },
  ].map((entry) => `${JSON.stringify(entry)}\n`);
  return { args: ['--fork', await write(folder, 'brief.jsonl', lines.join('')), CARRY_ON] };
};

/** Attached in parts. It would send a first prompt before it had loaded a `--session-file`. */
export const geminiHandOff: HandOff = async ({ text }, { folder, ...machine }) => {
  const lines = (text.match(GEMINI_LINE) ?? []).map((line) => line.replace(/\n?$/, '\n'));
  const mentions: string[] = [];
  for (let at = 0; at < lines.length; at += GEMINI_LINES) {
    const name = `brief-${String(mentions.length + 1).padStart(3, '0')}.md`;
    const file = await write(folder, name, lines.slice(at, at + GEMINI_LINES).join(''));
    mentions.push(mentionOf(file));
  }
  return {
    args: ['--include-directories', folder, '-i', `Carry on as this brief says: ${mentions.join(' ')}`],
    env: await trustingInGemini(folder, machine),
  };
};

/** Gemini CLI would ask about the folder, so this one run gets a copy of the user's list with it added. */
async function trustingInGemini(folder: string, { env, paths }: LocalMachine): Promise<Launch['env']> {
  const file =
    env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ||
    join(env.GEMINI_CLI_HOME || paths.home, '.gemini/trustedFolders.json');
  const trusted = parseFields(await readFile(file, 'utf8').catch(() => ''));
  if (!trusted) return undefined;
  const list = JSON.stringify({ ...trusted, [folder]: 'TRUST_FOLDER' });
  return { GEMINI_CLI_TRUSTED_FOLDERS_PATH: await write(folder, 'trusted.json', list) };
}

/**
 * A command prints the brief into the prompt, since OpenCode reads no keys after a piped one.
 * If slow MCP servers keep it from knowing the command in time, the model gets the words after it, and may read the file.
 */
const commandHandOff =
  (variable: string, mode: string): HandOff =>
  async ({ text }, { folder, env }) => {
    const file = await write(folder, 'brief.md', text);
    const given = inheritedConfig(env, variable);
    const command = { description: 'The brief from baton', template: '!`sh -c \'cat "$BATON_BRIEF"\'`' };
    const agents = fieldsOf(given.agent);
    const worker = fieldsOf(agents[mode]);
    // On the agent, where it adds to the user's own rules instead of replacing them.
    const permission = {
      external_directory: { [join(folder, '*')]: 'allow' },
      ...fieldsOf(worker.permission),
    };
    const config = {
      ...given,
      command: { ...fieldsOf(given.command), 'baton-brief': command },
      agent: { ...agents, [mode]: { ...worker, permission } },
    };
    return {
      args: ['--prompt', `/baton-brief If no brief stands above, read all of ${file} and do as it says.`],
      env: { [variable]: JSON.stringify(config), BATON_BRIEF: file },
    };
  };

export const opencodeHandOff = commandHandOff('OPENCODE_CONFIG_CONTENT', 'build');
export const kiloHandOff = commandHandOff('KILO_CONFIG_CONTENT', 'code');

/** An attached file is cut at 25,000 characters, and its model is told how to read the rest. */
export const qwenHandOff: HandOff = async ({ text }, { folder }) => ({
  args: ['--include-directories', folder, '-i', readingOf(await write(folder, 'brief.md', text))],
});

/** It sends only the path of an attached file, so its model reads the brief. */
export const copilotHandOff: HandOff = async ({ text }, { folder }) => ({
  args: ['--add-dir', folder, '-i', readingOf(await write(folder, 'brief.md', text))],
});

/** Given a prompt, Cline would otherwise approve everything itself. */
export const clineHandOff: HandOff = async ({ text }, { folder }) => ({
  args: ['--tui', '--auto-approve', 'false', readingOf(await write(folder, 'brief.md', text))],
});

function mentionOf(file: string): string {
  return `@${file.replace(/[^\p{L}\p{N}/._-]/gu, '\\$&')}`;
}

function readingOf(file: string): string {
  return `Carry on as this brief says: ${mentionOf(file)} (read all of it first)`;
}

async function write(folder: string, name: string, text: string): Promise<string> {
  const file = join(folder, name);
  await writeFile(file, text, { mode: 0o600 });
  return file;
}
