import type { Terminal } from '../../protocol/agent.ts';
import type { Desk } from '../../protocol/desk.ts';
import { messageOf } from '../../protocol/errors.ts';
import { oneLine } from '../../protocol/text.ts';
import { replaceText, textOf } from '../input/draft.ts';
import { typedMention } from '../state/composing.ts';
import type { Store } from '../state/store.ts';
import { singleFlight } from './single-flight.ts';

/** The composer's slow errands: stored prompts, file names and the editor. A failure is only a hint. */
export class DeskLink {
  readonly #store: Store;
  readonly #terminal: Terminal;
  readonly #open: () => Promise<Desk>;
  #opened: Promise<Desk> | undefined;

  constructor(store: Store, terminal: Terminal, open: () => Promise<Desk>) {
    this.#store = store;
    this.#terminal = terminal;
    this.#open = open;
  }

  /** Call once the first frame is drawn. */
  start(): void {
    const findPaths = singleFlight(() => this.#findPaths(), this.#report);
    this.#store.subscribe((state, before) => {
      if (state.draft !== before.draft || state.session !== before.session) findPaths();
    });
    this.#loadPrompts().catch(this.#report);
  }

  /** As in a shell, a leading space keeps a prompt out of the history. */
  remember(text: string): void {
    const { prompts } = this.#store.getState();
    if (text.startsWith(' ') || text === prompts[0]) return;
    this.#store.setState({ prompts: [...new Set([text, ...prompts])] });
    this.#desk()
      .then((desk) => desk.savePrompt(text))
      .catch(this.#report);
  }

  editDraft(): void {
    const edit = async (): Promise<void> => {
      const before = textOf(this.#store.getState().draft);
      const text = await (await this.#desk()).edit(before);
      if (text !== before) this.#store.setState(({ draft }) => ({ draft: replaceText(draft, text) }));
    };
    this.#terminal.lend(edit).catch(this.#report);
  }

  async close(): Promise<void> {
    await this.#opened?.then(
      (desk) => desk.close(),
      () => {},
    );
  }

  #desk(): Promise<Desk> {
    return (this.#opened ??= this.#open());
  }

  async #loadPrompts(): Promise<void> {
    const stored = await (await this.#desk()).loadPrompts();
    this.#store.setState(({ prompts }) => ({ prompts: [...new Set([...prompts, ...stored])] }));
  }

  async #findPaths(): Promise<void> {
    const state = this.#store.getState();
    const query = typedMention(state)?.query;
    if (query === state.found?.query || !state.session) return;
    if (query === undefined) return this.#store.setState({ found: undefined });
    const paths = await (await this.#desk()).findPaths(state.session.workspace, query);
    this.#store.setState({ found: { query, paths }, completion: 0 });
  }

  readonly #report = (error: unknown): void => this.#store.setState({ hint: oneLine(messageOf(error), 200) });
}
