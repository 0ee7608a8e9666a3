import type { Paths } from '../../config/paths.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import type { Feature, SlashCommand } from '../../protocol/feature.ts';
import type { Item } from '../../protocol/transcript.ts';
import { windowOf } from '../../registry/agents.ts';
import type { SessionRecord } from '../../store/session-record.ts';
import type { Store } from '../../store/store.ts';
import type { SessionParts } from '../../session/engine.ts';
import type { SessionManager } from '../../session/manager.ts';
import { answererNamed } from '../failover/answerers.ts';
import { choose } from '../model-choice/dialogue.ts';
import { originSlot, sessionRefOf } from '../../engine/vendor/origin.ts';
import type { Answerer } from '../../engine/agent-switch.ts';
import type { AgentEvent } from '../../protocol/event.ts';

const BATON = { name: 'baton', label: 'baton' };

export interface NamedAgent {
  name: string;
  label: string;
}

export interface AgentChoiceOptions {
  store: Store;
  manager: SessionManager;
  paths: Paths;
  installed(): Promise<NamedAgent[]>;
  /** Nothing for baton itself. Rejects if the agent cannot be started. */
  find(name: string): Promise<NamedAgent | undefined>;
  /** All who could answer here. */
  available(): Promise<Answerer[]>;
  answerer(): Answerer;
  handOff(next: Answerer): Promise<void>;
  /** Of baton's own model. */
  contextWindow(): Promise<number | undefined>;
}

/** Which agent answers: `/handoff`, and the choice at the first run. */
export class AgentChoice implements Feature {
  readonly #parts: SessionParts;
  readonly #options: AgentChoiceOptions;
  #isWorking = false;

  constructor(parts: SessionParts, options: AgentChoiceOptions) {
    this.#parts = parts;
    this.#options = options;
  }

  observe(event: AgentEvent): void {
    if (event.type === 'status') this.#isWorking = event.status.state === 'working';
  }

  commands(): SlashCommand[] {
    const summary = 'Move this conversation to another agent or profile';
    return [{ name: 'handoff', argument: '[agent]', summary, run: (name) => this.#handOff(name) }];
  }

  installed(): Promise<NamedAgent[]> {
    return this.#options.installed();
  }

  /** For a session that has no model. Its waiting messages go along. */
  async startWith({ name, label }: NamedAgent, signal: AbortSignal): Promise<void> {
    const { host, inbox } = this.#parts;
    const { paths, manager } = this.#options;
    const choices = [
      { id: 'always', label: 'Yes', detail: `saves "agent: ${name}" in your settings` },
      { id: 'once', label: 'Only this time' },
    ];
    const answer = await choose({ host, signal }, { title: `Start with ${label} from now on?`, choices });
    if (answer?.id === 'always') {
      const { editConfig } = await import('../../config/edit-config.ts');
      await editConfig(paths.configFile, () => [{ keys: ['agent'], set: name }]);
    }
    const record = await this.recordFor(name);
    const waiting = inbox.pending().filter(({ kind }) => kind === 'user');
    inbox.pause();
    // Not awaited: the exchange waits for this session's work to end, which includes this call.
    manager
      .switchTo(record, `${label} answers here, on your own login. /handoff moves to another agent.`)
      .catch((error: unknown) => host.tell(messageOf(error), { level: 'error', passing: true }));
    for (const { id, text, images, when } of waiting) {
      manager.send({ type: 'send', message: { id, text, images, when } });
      inbox.drop(id);
    }
    // Untitled, the session that is left behind is not kept.
    if (this.#parts.transcript.all().length === 0) host.update({ title: '' });
  }

  async #handOff(given: string): Promise<void> {
    const { host } = this.#parts;
    const { available, answerer, handOff } = this.#options;
    const all = await available();
    const others = all.filter(({ name }) => name !== answerer().name);
    const wanted = given || (await this.#pickAmong(others, 'Hand this conversation to'));
    if (!wanted) return;
    const next = answererNamed(all, wanted) ?? (await this.#agentNamed(wanted));
    if (next.name === answerer().name) throw new UserError(`${next.label} already has this conversation.`);
    if (this.#isWorking)
      host.tell(`${next.label} takes over after this step. Esc hands over at once.`, { passing: true });
    await host.exclusively(`handing over to ${next.label}`, () => handOff(next));
  }

  async #agentNamed(given: string): Promise<Answerer> {
    const present = this.#options.answerer();
    if (given === present.name) return present;
    const { name, label } = (await this.#options.find(given)) ?? BATON;
    return { name, label, agent: name };
  }

  /** One of the other agents, by name. */
  async pick(title: string): Promise<string | undefined> {
    const { agent } = this.#parts.host.info;
    return this.#pickAmong(
      [BATON, ...(await this.installed())].filter(({ name }) => name !== agent),
      title,
    );
  }

  async #pickAmong(others: NamedAgent[], title: string): Promise<string | undefined> {
    const { host } = this.#parts;
    if (others.length === 0) throw new UserError('No other agent is installed. `baton doctor` lists them.');
    const choices = others.map(({ name, label }) => ({ id: name, label }));
    return (await choose({ host }, { title, choices }))?.id;
  }

  /** A new session of that agent's, with a copy of whatever has been said here, or only of the items `kept`. */
  async recordFor(agent: string, kept?: Item[]): Promise<SessionRecord> {
    const { host, transcript } = this.#parts;
    const { store, contextWindow } = this.#options;
    const { workspace, title } = host.info;
    const items = kept ?? transcript.all();
    if (!items.some(({ type }) => type === 'user')) return store.create({ workspace, agent });

    const { importSession } = await import('../../session/handoff/import.ts');
    const origin = sessionRefOf(host.info);
    const window = agent === 'baton' ? await contextWindow() : windowOf(agent);
    const source = { ...origin, workspace, title: title.replace(/ \(from [\w-]+\)$/, '') };
    const record = store.open(await importSession({ store, source, items, window, agent }));
    originSlot(record).set(origin);
    return record;
  }
}
