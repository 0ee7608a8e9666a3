import { randomUUID } from 'node:crypto';
import type { Skill } from './load.ts';
import type { Feature, SessionHost, SlashCommand } from '../../protocol/feature.ts';
import { COMMAND_ALIASES, SCREEN_COMMANDS } from '../../protocol/screen-commands.ts';
import { oneLine } from '../../system/text.ts';
import { expand } from './expand.ts';
import type { SkillLibrary } from './library.ts';

/** Many users have commands of these names, which then take the place of baton's. */
const REPLACEABLE = ['init', 'plan', 'review'];

const INVOCATION = /^(?:Run )?\/([\w:-]+)(?:\s+(.*))?$/s;

/**
 * `/name args` for the user's commands and skills. It is an ordinary message, which gains its instructions on
 * delivery: so it queues, can be edited, and works from every client.
 */
export function customCommands(
  host: SessionHost,
  library: SkillLibrary,
  isAgentCommand = (_name: string): boolean => false,
): Feature {
  let listed = new Map<string, Skill>();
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
    for (const name of REPLACEABLE) builtIn.delete(name);
    for (const skill of skills.filter(({ forUser, name }) => forUser && !isAgentCommand(name))) {
      if (!builtIn.has(skill.name)) listed.set(skill.name, listed.get(skill.name) ?? skill);
      else if (!skill.folder) {
        const text = `Skipped your /${skill.name}: baton has a command of that name. Rename its file.`;
        host.tell(text, { level: 'warning', passing: true });
      }
    }
    host.emit({ type: 'commands', commands: host.commands() });
  }

  const commandFor = ({ name, description, argumentHint }: Skill): SlashCommand => ({
    name,
    summary: oneLine(description),
    argument: argumentHint,
    run: (argument) => host.post({ id: randomUUID(), text: `/${name} ${argument}`.trim() }),
  });

  return {
    commands: () => [...listed.values()].filter(({ name }) => !isAgentCommand(name)).map(commandFor),
    // The first event starts the loading, and a change of trust is always followed by one.
    observe: () => void refresh(),
    async beforeTurn(prompt) {
      const [, name, argument = ''] = INVOCATION.exec(prompt.trim()) ?? [];
      if (!name || isAgentCommand(name)) return undefined;
      await refresh();
      const skill = listed.get(name);
      if (!skill) return undefined;
      return {
        title: `${skill.folder ? 'Skill' : 'Command'} ${name}`,
        text: `The user's /${name} stands for these instructions. Follow them now.\n${expand(skill, argument)}`,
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
