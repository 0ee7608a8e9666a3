import { randomUUID } from 'node:crypto';
import type { Skill } from './load.ts';
import type { Feature, SessionHost, SlashCommand } from '../../protocol/feature.ts';
import { COMMAND_ALIASES, SCREEN_COMMANDS } from '../../protocol/screen-commands.ts';
import { messageOf } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { findNamed } from '../names.ts';
import type { SkillInvoker } from './invoker.ts';
import type { SkillLibrary } from './library.ts';

/** Many users have commands of these names, which then take the place of baton's. */
const REPLACEABLE = ['init', 'plan', 'review'];

const INVOCATION = /^(?:Run )?\/([^\s/]+)(?:\s+(.*))?$/s;

/**
 * `/name args` for the user's commands and skills. It is an ordinary message, which gains its instructions on
 * delivery: so it queues, can be edited, and works from every client.
 */
export function customCommands(
  host: SessionHost,
  library: SkillLibrary,
  invoker: SkillInvoker,
  isAgentCommand = (_name: string): boolean => false,
): Feature {
  let listed = new Map<string, Skill>();
  /** Also those that a built-in command hides, which still answer to their other names. */
  let callable: Skill[] = [];
  let reserved = new Set<string>();
  let latest: { from: Promise<Skill[]>; done: Promise<void> } | undefined;

  function refresh(): Promise<void> {
    const from = library.all();
    if (latest?.from !== from) latest = { from, done: from.then((skills) => list(skills, from)) };
    return latest.done;
  }

  function list(skills: Skill[], from: Promise<Skill[]>): void {
    if (latest?.from !== from || (skills.length === 0 && listed.size === 0)) return;
    listed = new Map();
    const builtIn = new Set([
      ...SCREEN_COMMANDS,
      ...COMMAND_ALIASES.keys(),
      ...host.commands().map(({ name }) => name),
    ]);
    reserved = new Set([...builtIn, ...REPLACEABLE]);
    for (const name of REPLACEABLE) builtIn.delete(name);
    callable = skills.filter(({ forUser }) => forUser);
    for (const skill of callable.filter(({ name }) => !isAgentCommand(name))) {
      if (!builtIn.has(skill.name)) listed.set(skill.name, listed.get(skill.name) ?? skill);
      else if (!skill.folder) {
        const text = `Skipped your /${skill.name}: baton has a command of that name. Rename its file.`;
        host.tell(text, { level: 'warning', passing: true });
      }
    }
    host.emit({ type: 'commands', commands: host.commands() });
  }

  function skillNamed(name: string): Skill | undefined {
    return listed.get(name) ?? (reserved.has(name) ? undefined : findNamed(callable, name));
  }

  const commandFor = ({ name, description, argumentHint }: Skill): SlashCommand => ({
    name,
    summary: oneLine(description),
    argument: argumentHint,
    run: (argument) => host.post({ id: randomUUID(), text: `/${name} ${argument}`.trim() }),
  });

  return {
    commands: () => [...listed.values()].filter(({ name }) => !isAgentCommand(name)).map(commandFor),
    commandAlias(name) {
      const skill = skillNamed(name);
      return skill && commandFor({ ...skill, name });
    },
    // The first event starts the loading, and a change of trust is always followed by one.
    observe: () => void refresh(),
    async beforeTurn(prompt, signal) {
      const [, name, argument = ''] = INVOCATION.exec(prompt.trim()) ?? [];
      if (!name || isAgentCommand(name)) return undefined;
      await refresh();
      const skill = skillNamed(name);
      if (!skill) return undefined;
      const text = await invoker
        .forUser(skill, argument, signal)
        .catch((error: unknown) => ({ refusal: messageOf(error) }));
      if (typeof text !== 'string') return text;
      return {
        title: `${skill.folder ? 'Skill' : 'Command'} ${name}`,
        text: `The user's /${name} stands for these instructions. Follow them now.\n${text}`,
        // Another vendor's agent would take a leading slash for a command of its own.
        reworded: host.info.agent === 'baton' ? undefined : prompt.trim().replace(/^\//, 'Run /'),
      };
    },
  };
}

/** A built-in command, which stands back while one of `features`, or the vendor's agent, has a command of its name. */
export function replaceable(
  builtIn: Feature,
  features: readonly Feature[],
  isAgentCommand = (_name: string): boolean => false,
): Feature {
  const namesOf = (feature: Feature): string[] => feature.commands?.().map(({ name }) => name) ?? [];
  const isReplaced = (): boolean =>
    namesOf(builtIn).some((name) => isAgentCommand(name) || features.flatMap(namesOf).includes(name));
  return {
    commands: () => (isReplaced() ? [] : (builtIn.commands?.() ?? [])),
    beforeTurn: async (prompt, signal) => (isReplaced() ? undefined : builtIn.beforeTurn?.(prompt, signal)),
  };
}
