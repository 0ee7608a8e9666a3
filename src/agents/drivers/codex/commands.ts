import type { DriverListener } from '../../../protocol/driver.ts';
import type { SlashInfo } from '../../../protocol/event.ts';
import type { Image } from '../../../protocol/transcript.ts';
import { type Fields, listOf, stringOf } from '../../../system/fields.ts';
import type { AppServer } from './app-server.ts';

const BUILT_IN: SlashInfo[] = [
  { name: 'compact', summary: 'Summarise the conversation to free context' },
  {
    name: 'review',
    summary: 'Review uncommitted changes',
    argument: '[--base branch | --commit sha | focus]',
  },
];

/** Codex's slash commands belong to its own interface. These are the ones that its server has a method for, and its skills. */
export class Commands {
  readonly #server: AppServer;
  readonly #workspace: string;
  readonly #listener: DriverListener;
  #skills: Promise<Fields[]> = Promise.resolve([]);

  constructor(server: AppServer, workspace: string, listener: DriverListener) {
    this.#server = server;
    this.#workspace = workspace;
    this.#listener = listener;
  }

  async refresh(): Promise<void> {
    this.#skills = this.#server
      .list('skills/list', { cwds: [this.#workspace] })
      .then((folders) => folders.flatMap(({ skills }) => listOf(skills)).filter(({ enabled }) => enabled));
    const skills = (await this.#skills).map(({ name, shortDescription, description }) => ({
      name: String(name),
      summary: stringOf(shortDescription) ?? stringOf(description) ?? '',
    }));
    this.#listener.commands?.([...BUILT_IN, ...skills]);
  }

  /** The request that starts a turn for what the user typed. */
  async requestFor(text: string, images: Image[] = []): Promise<{ method: string; params: Fields }> {
    const [, name, argument = ''] = /^\/(\S+)\s*(.*?)\s*$/s.exec(text) ?? [];
    if (name === 'compact') return { method: 'thread/compact/start', params: {} };
    if (name === 'review') return { method: 'review/start', params: { target: reviewTarget(argument) } };
    const skill = name && (await this.#skills).find((each) => each.name === name);
    const input = skill
      ? [...inputOf(`$${name} ${argument}`.trim(), images), { type: 'skill', name, path: skill.path }]
      : inputOf(text, images);
    return { method: 'turn/start', params: { input } };
  }
}

export function inputOf(text: string, images: Image[] = []): Fields[] {
  const urls = images.map(({ mediaType, base64 }) => `data:${mediaType};base64,${base64}`);
  return [{ type: 'text', text }, ...urls.map((url) => ({ type: 'image', url }))];
}

/** The flags are those of `codex review`. */
export function reviewTarget(argument: string): Fields {
  const [, flag, value] = /^--(base|commit)[\s=]+(\S+)$/.exec(argument) ?? [];
  if (flag === 'base') return { type: 'baseBranch', branch: value };
  if (flag === 'commit') return { type: 'commit', sha: value };
  return argument ? { type: 'custom', instructions: argument } : { type: 'uncommittedChanges' };
}
