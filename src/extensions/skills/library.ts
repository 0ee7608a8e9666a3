import type { DefinitionSources } from '../definitions.ts';
import { loadSkills, type Skill } from './load.ts';

/** A session's skills and custom commands: read when first needed, and again when trust changes. */
export class SkillLibrary {
  readonly #sources: () => DefinitionSources;
  readonly #warn: (text: string) => void;
  #loaded: { trusted: boolean; skills: Promise<Skill[]> } | undefined;

  constructor(sources: () => DefinitionSources, warn: (text: string) => void) {
    this.#sources = sources;
    this.#warn = warn;
  }

  /** The same promise for as long as it is current. */
  all(): Promise<Skill[]> {
    const sources = this.#sources();
    const { trusted } = sources;
    if (this.#loaded?.trusted !== trusted) this.#loaded = { trusted, skills: this.#load(sources) };
    return this.#loaded.skills;
  }

  async folders(): Promise<string[]> {
    return (await this.all()).flatMap(({ folder }) => folder ?? []);
  }

  async #load(sources: DefinitionSources): Promise<Skill[]> {
    const { found, warnings } = await loadSkills(sources);
    for (const warning of warnings) this.#warn(warning);
    return found;
  }
}
