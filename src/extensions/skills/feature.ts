import { z } from 'zod';
import type { Skill } from './load.ts';
import { UserError } from '../../system/errors.ts';
import type { Feature } from '../../protocol/feature.ts';
import { clip, oneLine, tagged } from '../../system/text.ts';
import { defineTool, MAX_OUTPUT } from '../../tools/define-tool.ts';
import { expand } from './expand.ts';
import type { SkillLibrary } from './library.ts';

/** The most characters that the list takes in the system prompt. */
const MAX_LISTING = 4000;
const SHORTEST_DESCRIPTION = 40;

/** Lists skills in the prompt by name and description, and lets the model load the rest when it needs it. */
export function skillsFeature(library: SkillLibrary): Feature {
  let offered: Skill[] = [];
  const tool = defineTool({
    name: 'load_skill',
    description: "Load a skill's instructions. Paths in them are relative to its folder.",
    schema: z.object({ name: z.string() }),
    effect: 'internal',
    parallel: true,
    access: ({ name }) => ({ subject: name }),
    async run({ name }) {
      const skill = offered.find((each) => each.name === name.toLowerCase());
      if (!skill) {
        const names = offered.map((each) => each.name).join(', ');
        throw new UserError(`There is no skill named "${oneLine(name)}". The skills are: ${names}.`);
      }
      const text = expand(skill);
      const rest = `This is too long to show whole. Read ${skill.folder}/SKILL.md for what is left out.\n`;
      return { output: text.length > MAX_OUTPUT ? rest + text : text };
    },
    title: ({ name }) => name.trim() || 'skill',
  });
  return {
    tools: () => (offered.length > 0 ? [tool] : []),
    async prompt() {
      offered = (await library.all()).filter((skill) => skill.forModel);
      if (offered.length === 0) return undefined;
      return `When a task fits one of these skills, call load_skill first.\n${tagged('skills', listing(offered))}`;
    },
  };
}

/** Descriptions shrink, and then go, before any name does. */
function listing(skills: Skill[]): string {
  const whole = skills.map(({ name, description }) => `${name}: ${description}`);
  if (whole.join('\n').length <= MAX_LISTING) return whole.join('\n');
  const names = skills.map(({ name }) => name).join(', ');
  const share = Math.floor((MAX_LISTING - names.length) / skills.length) - 1;
  if (share < SHORTEST_DESCRIPTION) return clip(names, MAX_LISTING);
  return skills.map(({ name, description }) => `${name}: ${clip(description, share)}`).join('\n');
}
