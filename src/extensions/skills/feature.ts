import { z } from 'zod';
import type { Skill } from './load.ts';
import { UserError } from '../../system/errors.ts';
import type { Feature } from '../../protocol/feature.ts';
import { oneLine, tagged } from '../../system/text.ts';
import { defineTool, MAX_OUTPUT } from '../../tools/define-tool.ts';
import { findNamed, listing } from '../names.ts';
import type { SkillInvoker } from './invoker.ts';
import type { SkillLibrary } from './library.ts';

/** Lists skills in the prompt by name and description, and lets the model load the rest when it needs it. */
export function skillsFeature(
  library: SkillLibrary,
  invoker: SkillInvoker,
  contextWindow: () => Promise<number | undefined>,
): Feature {
  let offered: Skill[] = [];
  const tool = defineTool({
    name: 'load_skill',
    description: "Load a skill's instructions. Paths in them are relative to its folder.",
    schema: z.object({ name: z.string() }),
    effect: 'internal',
    parallel: true,
    access: ({ name }) => ({ subject: name }),
    async run({ name }, { signal }) {
      const skill = findNamed(offered, name);
      if (!skill) {
        const names = offered.map((each) => each.name).join(', ');
        throw new UserError(`There is no skill named "${oneLine(name)}". The skills are: ${names}.`);
      }
      const text = await invoker.forModel(skill, signal);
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
      return `When a task fits one of these skills, call load_skill first.\n${tagged('skills', await listing(offered, contextWindow))}`;
    },
  };
}
