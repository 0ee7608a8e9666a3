import type { Terminal } from '../../../protocol/agent.ts';
import type { ComposerServices } from '../../../protocol/composer-services.ts';
import { replaceText, textOf } from '../../input/draft.ts';
import { singleFlight } from '../../single-flight.ts';
import { showError, type TuiStore } from '../../state.ts';
import { typedMention } from './state.ts';

/** The composer's slow tasks: stored prompts, file names, images and the editor. A failure is only a hint. */
export class ComposerTasks {
  readonly #store: TuiStore;
  readonly #terminal: Terminal;
  readonly #open: () => Promise<ComposerServices>;
  #opened: Promise<ComposerServices> | undefined;
  #attaching: Promise<void> | undefined;

  constructor(store: TuiStore, terminal: Terminal, open: () => Promise<ComposerServices>) {
    this.#store = store;
    this.#terminal = terminal;
    this.#open = open;
  }

  /** Call once the first frame is drawn. */
  start(): void {
    const findPaths = singleFlight(() => this.#findPaths(), this.#report);
    this.#store.subscribe((state, before) => {
      if (state.draft !== before.draft || state.view.info !== before.view.info) findPaths();
    });
    this.#loadPrompts().catch(this.#report);
  }

  /** As in a shell, a leading space keeps a prompt out of the history. */
  remember(text: string): void {
    const { prompts } = this.#store.getState();
    if (text.startsWith(' ') || text === prompts[0]) return;
    this.#store.setState({ prompts: [...new Set([text, ...prompts])] });
    this.#services()
      .then((services) => services.savePrompt(text))
      .catch(this.#report);
  }

  get isAttaching(): boolean {
    return this.#attaching !== undefined;
  }

  /** Runs a task that reads images, after those before it, so that labels and messages keep their order. */
  attach(task: (services: ComposerServices) => Promise<void>): void {
    const done: Promise<void> = Promise.resolve(this.#attaching)
      .then(async () => task(await this.#services()))
      .catch(this.#report)
      .then(() => {
        if (this.#attaching === done) this.#attaching = undefined;
      });
    this.#attaching = done;
  }

  /** Calls `act` once the images under way are in the draft, unless one of them failed. */
  afterAttaching(act: () => void): void {
    void this.#attaching?.then(() => this.#store.getState().hint ?? act()).catch(this.#report);
  }

  editDraft(): void {
    const edit = async (): Promise<void> => {
      const before = textOf(this.#store.getState().draft);
      const text = await (await this.#services()).edit(before);
      if (text !== before) this.#store.setState(({ draft }) => ({ draft: replaceText(draft, text) }));
    };
    this.#terminal.suspend(edit).catch(this.#report);
  }

  async close(): Promise<void> {
    await this.#opened?.then(
      (services) => services.close(),
      () => {},
    );
  }

  #services(): Promise<ComposerServices> {
    return (this.#opened ??= this.#open());
  }

  async #loadPrompts(): Promise<void> {
    const stored = await (await this.#services()).loadPrompts();
    this.#store.setState(({ prompts }) => ({ prompts: [...new Set([...prompts, ...stored])] }));
  }

  async #findPaths(): Promise<void> {
    const state = this.#store.getState();
    const query = typedMention(state)?.query;
    if (query === state.found?.query || !state.view.info) return;
    if (query === undefined) return this.#store.setState({ found: undefined });
    const paths = await (await this.#services()).findPaths(state.view.info.workspace, query);
    this.#store.setState({ found: { query, paths }, completion: 0 });
  }

  readonly #report = (error: unknown): void => showError(this.#store, error);
}
