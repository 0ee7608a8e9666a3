import { z } from 'zod';
import { withModel } from '../../config/endpoints.ts';
import type { LiveSettings } from '../../config/live-settings.ts';
import type { Paths } from '../../config/paths.ts';
import { modelOnServer } from '../../model/claude-names.ts';
import { createModel } from '../../model/model.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import { UserError } from '../../system/errors.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type { Feature, SessionHost, SlashCommand, Slot } from '../../protocol/feature.ts';
import type { Model } from '../../protocol/model.ts';
import { oneLine } from '../../system/text.ts';
import type { AgentChoice } from '../navigation/agent-choice.ts';
import type { Errand } from './dialogue.ts';

/** Holds no key: that is looked up again in the settings. */
const choiceSchema = z.object({ profile: z.string().optional(), model: z.string(), baseUrl: z.string() });
type StoredModelChoice = z.infer<typeof choiceSchema>;

interface ModelChoiceOptions {
  host: SessionHost;
  live: LiveSettings;
  paths: Paths;
  env: NodeJS.ProcessEnv;
  /** What the command line named, which beats a resumed session's own choice. */
  flags: { model?: string; baseUrl?: string };
  /** Sends the messages that waited for a model. */
  release(): void;
}

/** Which model the session talks to. */
export class ModelChoice implements Feature {
  /** The profile that answers in place of the session's own model, after a failover or a hand-off. */
  readonly standIn: Slot<string | null>;
  readonly #options: ModelChoiceOptions;
  readonly #slot: Slot<StoredModelChoice>;
  #choice: StoredModelChoice | undefined;
  #forTurn: Endpoint | undefined;
  #client: { endpoint: string; model: Model } | undefined;

  constructor(options: ModelChoiceOptions) {
    this.#options = options;
    this.#slot = options.host.slot('model', choiceSchema);
    this.standIn = options.host.slot('model-stand-in', z.string().nullable());
  }

  get endpoint(): Endpoint | undefined {
    return (
      this.#options.live.settings.profiles.get(this.standIn.get() ?? '') ?? this.#forTurn ?? this.ownEndpoint
    );
  }

  get ownEndpoint(): Endpoint | undefined {
    return (this.#choice && this.#find(this.#choice)) ?? this.#options.live.settings.endpoint;
  }

  /** A profile, or else another model on the present server. */
  endpointNamed(name: string): Endpoint | undefined {
    return (
      this.#options.live.settings.profiles.get(name) ?? (this.endpoint && withModel(this.endpoint, name))
    );
  }

  /** The profile or model that a skill or an agent type means by `name`. Nothing for the one in use. */
  async modelFor(name: string): Promise<string | undefined> {
    const { live, env } = this.#options;
    return live.settings.profiles.has(name) ? name : this.endpoint && modelOnServer(name, this.endpoint, env);
  }

  /** A skill's model, which is not remembered. */
  useForTurn(name: string | undefined): void {
    this.#forTurn = undefined;
    if (name) this.#forTurn = this.endpointNamed(name);
    this.show();
  }

  async contextWindow(): Promise<number | undefined> {
    return this.endpoint && this.model().contextWindow();
  }

  model(): Model {
    const { endpoint } = this;
    if (!endpoint)
      throw new UserError('No model is set. Choose one with /model, and your message will be sent.');
    const key = JSON.stringify(endpoint);
    if (this.#client?.endpoint !== key)
      this.#client = { endpoint: key, model: createModel(endpoint, this.#options.env) };
    return this.#client.model;
  }

  open(): void {
    const { host, flags } = this.#options;
    if (flags.model ?? flags.baseUrl) return this.#dropStandIn();
    const saved = (this.#choice = this.#slot.get());
    if (saved && !this.#find(saved)) {
      const text = `This session used ${saved.model} at ${saved.baseUrl}, which is not in your settings. /model chooses another.`;
      host.tell(text, { level: 'warning', passing: true });
    }
    this.show();
  }

  /** A model from the command line becomes the session's own once there is a message to resume. */
  observe({ type }: AgentEvent): void {
    const { model } = this.#options.flags;
    if (type === 'accepted' && model && !this.#choice && this.ownEndpoint)
      this.#remember(this.ownEndpoint, model);
  }

  commands(): SlashCommand[] {
    const run = (name: string): void | Promise<void> => (name ? this.#switchTo(name) : this.#browse());
    return [{ name: 'model', argument: '[name]', summary: 'Switch to another model or profile', run }];
  }

  /** Puts the model in use on the status line. */
  show(): void {
    const { host } = this.#options;
    const model = this.endpoint?.model;
    if (host.info.agent === 'baton' && model !== host.info.model) host.update({ model });
  }

  /** Takes the user through adding a server, saves it as a profile and switches to it. Or to one of `others`. */
  async setUp(errand: Errand, others?: AgentChoice): Promise<void> {
    const { host, live, paths, env } = this.#options;
    const [{ pickProfile }, { saveProfile }] = await Promise.all([
      import('./picker.ts'),
      import('./save-profile.ts'),
    ]);
    const picked = await pickProfile({ host, env, agents: await others?.installed(), ...errand });
    if (!picked) {
      const text = 'No model is set. /model chooses one; /find-sessions works without.';
      return this.endpoint ? undefined : host.tell(text, { passing: true });
    }
    if (!('profile' in picked)) return others?.startWith(picked, errand.signal);
    const name = await saveProfile(paths.configFile, picked);
    await live.reload();
    host.tell(`Saved as the profile "${name}" in ${paths.configFile.replace(`${paths.home}/`, '~/')}`, {
      passing: true,
    });
    this.#switchTo(name);
  }

  async #browse(): Promise<void> {
    const { host, live, env } = this.#options;
    const { browseModels } = await import('./browse.ts');
    const chosen = await browseModels({
      host,
      env,
      current: this.endpoint,
      profiles: live.settings.profiles,
    });
    if (chosen === 'add')
      await host.exclusively('setting up', (signal, explain) => this.setUp({ signal, explain }));
    else if (chosen) this.#use(chosen.endpoint, chosen.profile);
  }

  #switchTo(name: string): void {
    const endpoint = this.endpointNamed(name);
    if (!endpoint) throw new UserError(`There is no profile "${oneLine(name)}". /model alone sets one up.`);
    this.#use(endpoint, this.#options.live.settings.profiles.has(name) ? name : this.#choice?.profile);
  }

  #use(endpoint: Endpoint, profile: string | undefined): void {
    const { host, release } = this.#options;
    const isFirst = host.info.model === undefined;
    this.#forTurn = undefined;
    this.#dropStandIn();
    this.#remember(endpoint, profile);
    this.show();
    host.tell(`Using ${endpoint.model} at ${new URL(endpoint.baseUrl).host}.`, { passing: isFirst });
    if (isFirst) release();
  }

  #dropStandIn(): void {
    if (this.standIn.get()) this.standIn.set(null);
  }

  #remember({ model, baseUrl }: Endpoint, profile: string | undefined): void {
    this.#choice = { profile, model, baseUrl };
    this.#slot.set(this.#choice);
  }

  #find({ profile = '', model, baseUrl }: StoredModelChoice): Endpoint | undefined {
    const { endpoint, profiles } = this.#options.live.settings;
    const known = [profiles.get(profile), endpoint, ...profiles.values()];
    const server = known.find((each) => each?.baseUrl === baseUrl);
    return server && withModel(server, model);
  }
}

export function howToSetModel(paths: Paths): string {
  return [
    'No model is set. Start baton in a terminal to choose one, or name one and its server:',
    '  baton --base-url http://localhost:11434/v1 --model qwen3-coder',
    `or set base_url, model and api_key in ${paths.configFile}`,
    'An installed agent can answer instead, as in: --agent claude',
  ].join('\n');
}
