import { statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Command } from '../../src/protocol/command.ts';
import type { AgentEvent } from '../../src/protocol/event.ts';
import { splitLines } from '../../src/system/lines.ts';
import type { Item } from '../../src/protocol/transcript.ts';
import { selfCommand } from '../../src/system/program.ts';
import { createTempHome, type TempHome } from '../support/temp-home.ts';
import type { Task } from './tasks.ts';

export interface Options {
  /** The variables that choose the model. Nothing else of the caller's environment reaches baton. */
  env: Record<string, string | undefined>;
  seconds: number;
  /** Replies of the main agent. Only `seconds` bounds a sub-agent. */
  steps: number;
}

export interface Attempt {
  /** Empty if the task passed. */
  faults: string[];
  items: Item[];
}

/** Gives one task to the built baton, in a home and workspace of its own, and judges what came of it. */
export async function attempt(task: Task, options: Options): Promise<Attempt> {
  const home = createTempHome('baton-live-');
  try {
    prepare(task, home);
    const { items, answer, fault } = await converse(task, home, options);
    const file = (path: string) =>
      statSync(join(home.workspace, path), { throwIfNoEntry: false })?.isFile() ? home.read(path).trim() : '';
    const checks = Object.entries(task.judge({ items, answer, file }));
    const failed = checks.filter(([, holds]) => !holds).map(([words]) => words);
    return { items, faults: fault ? [fault, ...failed] : failed };
  } finally {
    home.remove();
  }
}

/** The model may edit the workspace and run the task's own programs. Whatever else would ask is refused. */
function prepare(task: Task, home: TempHome) {
  const programs = Object.entries(task.programs ?? {});
  for (const [name, source] of programs) home.standIn(name, source);
  const settings = { approval: 'edits', permissions: { allow: programs.map(([name]) => `bash(${name})`) } };
  home.write(join(home.home, '.config/baton/config.yaml'), JSON.stringify(settings));
  task.prepare?.(home);
}

async function converse(task: Task, home: TempHome, { env, seconds, steps }: Options) {
  const { command, args } = selfCommand();
  const baton = execa(command, [...args, 'rpc'], {
    cwd: home.workspace,
    env: { ...home.env, ...env },
    extendEnv: false,
    timeout: seconds * 1000,
    reject: false,
  });
  const send = (message: Command) => baton.stdin.write(`${JSON.stringify(message)}\n`);
  const items: Item[] = [];
  const count = (type: Item['type']) => items.filter((item) => item.type === type).length;
  let sent = 0;
  const say = (text: string) => send({ type: 'send', message: { id: `message-${++sent}`, text } });
  let answer = '';
  let ending: { fault?: string } | undefined;

  say(task.prompt);
  for await (const line of splitLines(baton.stdout)) {
    if (ending) continue;
    const event: AgentEvent = JSON.parse(line);
    if (event.type === 'item') items.push(event.item);
    if (event.type === 'reply') answer = event.text;
    if (event.type === 'question')
      send({ type: 'answer', id: event.question.id, answer: { type: 'unattended' } });
    if (event.type === 'tool-start' && task.followUp && sent === 1) say(task.followUp);

    if (count('assistant') > steps) ending = { fault: `it took more than ${steps} steps` };
    else if (event.type === 'run-end' && event.outcome !== 'done')
      ending = { fault: `the run ended as ${event.outcome}: ${event.error ?? 'no error'}` };
    // A follow-up that missed this run starts another.
    else if (event.type === 'run-end' && count('user') === sent) ending = {};
    if (ending) baton.stdin.end();
  }

  const { timedOut, stderr } = await baton;
  if (timedOut) ending = { fault: `it took more than ${seconds} s` };
  ending ??= { fault: `baton exited: ${stderr}` };
  return { items, answer, ...ending };
}
