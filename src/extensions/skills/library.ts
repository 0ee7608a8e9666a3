import { realpath } from 'node:fs/promises';
import { type DefinitionSources, keyOf } from '../definitions.ts';
import { loadSkills, type Skill } from './load.ts';

/** A session's skills and custom commands: read when first needed, and again when trust or the plugins change. */
export class SkillLibrary {
  readonly #sources: () => DefinitionSources;
  readonly #warn: (text: string) => void;
  #loaded: { key: string; skills: Promise<Skill[]> } | undefined;

  constructor(sources: () => DefinitionSources, warn: (text: string) => void) {
    this.#sources = sources;
    this.#warn = warn;
  }

  /** The same promise for as long as it is current. */
  all(): Promise<Skill[]> {
    const sources = this.#sources();
    const key = keyOf(sources);
    if (this.#loaded?.key !== key) this.#loaded = { key, skills: this.#load(sources) };
    return this.#loaded.skills;
  }

  /** The folders that their instructions may refer to. */
  async folders(): Promise<string[]> {
    const { plugins = [] } = this.#sources();
    const roots = await Promise.all(plugins.map(({ root }) => realpath(root).catch(() => root)));
    return [...roots, ...(await this.all()).flatMap(({ folder }) => folder ?? [])];
  }

  async #load(sources: DefinitionSources): Promise<Skill[]> {
    const { found, warnings } = await loadSkills(sources);
    for (const warning of warnings) this.#warn(warning);
    return found;
  }
}
