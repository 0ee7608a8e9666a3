import {
  type DefinitionScope,
  type Definitions,
  type DefinitionSources,
  loadDefinitions,
  TEAM_SPECS,
} from '../../../extensions/definitions.ts';
import { UserError } from '../../../system/errors.ts';
import { oneLine } from '../../../system/text.ts';
import { kebabCase } from './names.ts';
import { parseSpec, type TeamSpec } from './spec.ts';

/** A spec saved as `teams/<name>/config.json`. Its folder names it. */
interface NamedSpec extends TeamSpec {
  scope: DefinitionScope;
}

/** The project's specs, if it is trusted, then the user's. The first of each name wins. Never rejects. */
export function loadNamedSpecs(sources: DefinitionSources): Promise<Definitions<NamedSpec>> {
  return loadDefinitions(
    {
      ...TEAM_SPECS,
      parse: ({ name, body, scope }) => ({ ...parseSpec(body), name: kebabCase(name) || 'team', scope }),
    },
    sources,
  );
}

export async function findNamedSpec(name: string, sources: DefinitionSources): Promise<NamedSpec> {
  const { found, warnings } = await loadNamedSpecs(sources);
  const spec = found.find((each) => each.name === kebabCase(name));
  if (spec) return spec;
  const saved =
    found.length > 0 ? `Choose from: ${found.map((each) => each.name).join(', ')}; or give` : 'Give';
  const advice = `No saved team "${oneLine(name)}" can be used. ${saved} name and members instead.`;
  throw new UserError([advice, ...warnings].join('\n'));
}
