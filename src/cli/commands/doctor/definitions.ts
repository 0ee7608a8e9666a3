import { NOT_TRUSTED } from '../../../config/trust.ts';
import { AGENT_TYPES } from '../../../extensions/agent-types.ts';
import { loadDefinitions, type FileOutcome } from '../../../extensions/definitions.ts';
import { COMMANDS, SKILLS } from '../../../extensions/skills/load.ts';
import { oneLine, plural } from '../../../system/text.ts';
import type { Check, Finding } from './check.ts';

const MAX_NAMES = 8;

type Outcomes = FileOutcome<{ name: string; unused?: string[] }>[];

const note = (text: string): Finding => ({ status: 'note', text: oneLine(text, 1000) });

export const definitionsCheck: Check = {
  name: 'Agent types, skills and commands',
  async run(examination) {
    const { trusted, plugins } = (await examination.live()).settings;
    const sources = { ...examination, trusted, plugins };
    const [agents, skills, commands] = await Promise.all([
      loadDefinitions(AGENT_TYPES, sources),
      loadDefinitions(SKILLS, sources),
      loadDefinitions(COMMANDS, sources),
    ]);
    const findings = [
      ...report('agent type', agents.outcomes),
      ...report('skill', skills.outcomes),
      ...report('command', commands.outcomes),
    ];
    return findings.length > 0 ? findings : [note('None found')];
  },
};

function report(kind: string, outcomes: Outcomes): Finding[] {
  const sources = groupBy(outcomes, ({ source }) => source).flatMap(([source, files]): Finding[] => {
    if (files[0]?.skipped === NOT_TRUSTED)
      return [note(`Skipped ${plural(files.length, kind)} in ${source}: ${NOT_TRUSTED}`)];
    const used = files.flatMap(({ value }) => value?.name ?? []);
    const count = `${used.length < files.length ? `${used.length} of ` : ''}${plural(files.length, kind)}`;
    const skipped = files
      .filter(({ value }) => !value)
      .map((file) => note(`Skipped ${file.path}: ${file.skipped}`));
    if (used.length === 0) return skipped;
    return [{ status: 'ok', text: `${count} from ${source}: ${some(used)}` }, ...skipped];
  });
  const unused = outcomes.flatMap(
    ({ value }) => value?.unused?.map((field) => ({ field, name: value.name })) ?? [],
  );
  const fields = groupBy(unused, ({ field }) => field).map(([field, users]) =>
    note(`Ignored ${field} in ${plural(users.length, kind)}: ${some(users.map(({ name }) => name))}`),
  );
  return [...sources, ...fields];
}

function some(names: string[]): string {
  const rest = names.length - MAX_NAMES;
  return names.slice(0, MAX_NAMES).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

function groupBy<Each>(all: Each[], keyOf: (each: Each) => string): [string, Each[]][] {
  return [...new Set(all.map(keyOf))].map((key) => [key, all.filter((each) => keyOf(each) === key)]);
}
