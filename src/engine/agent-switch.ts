import { randomUUID } from 'node:crypto';
import type { Feature, Slot } from '../protocol/feature.ts';
import type { Engine, SessionParts } from '../session/engine.ts';
import { originSlot } from './vendor/origin.ts';

const OTHER_TOOLS =
  'Another agent made some of the calls above, with its own tools. Use only yours, and read a file again before you edit it.';

/** Who can answer in a session: another vendor's agent, or baton with its own model or a profile. */
export interface Answerer {
  /** As the user writes it in `fallback` or after `/handoff`. */
  name: string;
  label: string;
  agent: string;
  profile?: string;
}

/** One agent's part of a session. It is kept while another agent answers, so that baton's jobs and servers go on. */
export interface AgentSetup {
  label: string;
  engine: Engine;
  /** All that are in use while it answers. Most are shared with the other agents. */
  features: Feature[];
  /** Called when it becomes the agent that answers. */
  enter(): void;
  /** Called before another agent takes over. Resolves when its process has ended. */
  leave?(): Promise<void>;
  /** Whether leaving would stop something. */
  hasBackgroundWork?(): boolean;
  /** Whether it has this slash command, and so expands it itself. */
  hasCommand?(name: string): boolean;
  /** Frees its own session for another writer until `use` settles. */
  release?<Result>(use: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
}

interface AgentSwitchOptions {
  /** Rejects with a `UserError` if the agent cannot be started. */
  setUp(agent: string): Promise<AgentSetup>;
  /** The profile that baton uses in place of the session's own model. */
  standIn: Slot<string | null>;
}

/** Changes who answers, and nothing else: the inbox, transcript, rules, undo history and children stay as they are. */
export class AgentSwitch {
  readonly #parts: SessionParts;
  readonly #options: AgentSwitchOptions;
  readonly #setups: Map<string, AgentSetup>;
  readonly #first: AgentSetup;

  constructor(parts: SessionParts, first: AgentSetup, options: AgentSwitchOptions) {
    this.#parts = parts;
    this.#options = options;
    this.#first = first;
    this.#setups = new Map([[parts.host.info.agent, first]]);
  }

  get setup(): AgentSetup {
    return this.#setups.get(this.#parts.host.info.agent) ?? this.#first;
  }

  get answerer(): Answerer {
    const { agent } = this.#parts.host.info;
    const profile = (agent === 'baton' && this.#options.standIn.get()) || undefined;
    return { name: profile ?? agent, label: profile ?? this.setup.label, agent, profile };
  }

  /** Only between steps. What `alongside` stores is committed with the change. */
  async moveTo({ agent, profile }: Answerer, alongside: () => void): Promise<void> {
    const { host, transcript } = this.#parts;
    const next = this.#setups.get(agent) ?? (await this.#options.setUp(agent));
    this.#setups.set(agent, next);
    const isAnother = agent !== host.info.agent;
    if (isAnother) await this.setup.leave?.();
    host.atomically(() => {
      this.#options.standIn.set(profile ?? null);
      if (isAnother)
        host.update({
          lacksTools: undefined,
          agent,
          model: undefined,
          vendorSession: undefined,
          can: undefined,
          allowance: undefined,
        });
      if (isAnother && transcript.context().length > 0) {
        // From here on, no agent's own history has the whole conversation.
        originSlot(host).set({ agent: 'baton', id: host.info.id });
        const title = 'baton has the conversation so far';
        if (agent === 'baton')
          host.post({ id: randomUUID(), kind: 'notice', title, text: OTHER_TOOLS }, { quiet: true });
      }
      alongside();
    });
    next.enter();
  }
}
