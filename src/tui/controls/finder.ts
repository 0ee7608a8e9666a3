import type { Command } from '../../protocol/command.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { History } from '../../protocol/history.ts';
import { plural } from '../../protocol/text.ts';
import { draftOf, textOf } from '../input/draft.ts';
import type { Key } from '../input/keys.ts';
import type { FinderPanel, Store } from '../state/store.ts';
import { editField } from './field.ts';
import { moveSelection } from './selection.ts';

const MAX_HITS = 50;
/** How often a running refresh updates its count and the results. */
const PROGRESS_MS = 250;

/** Runs the session finder: searches as the user types, while the index catches up behind it. */
export class Finder {
  readonly #store: Store;
  readonly #openHistory: () => Promise<History>;
  readonly #send: (command: Command) => void;
  #history: Promise<History> | undefined;
  #refreshing = false;
  #searching = false;
  /** Whether the query or the index changed after the running search began. */
  #stale = false;
  /** Whether Enter was pressed before the results for what was typed had arrived. */
  #pickWhenFound = false;
  #shownQuery: string | undefined;

  constructor(store: Store, openHistory: () => Promise<History>, send: (command: Command) => void) {
    this.#store = store;
    this.#openHistory = openHistory;
    this.#send = send;
  }

  open(query: string): void {
    this.#shownQuery = undefined;
    this.#pickWhenFound = false;
    this.#store.setState({
      panel: {
        type: 'finder',
        query: draftOf(query.replaceAll('\n', ' ')),
        hits: undefined,
        selected: 0,
        indexing: { done: 0, total: 0 },
        problem: undefined,
      },
    });
    void this.#search();
    void this.#refresh();
  }

  edit(key: Key): void {
    const panel = this.#panel();
    const query = panel && editField(panel.query, key);
    if (!query) return;
    this.#pickWhenFound = false;
    this.#update({ query });
    if (textOf(query) !== textOf(panel.query)) void this.#search();
  }

  move(by: number): void {
    const panel = this.#panel();
    if (panel?.hits) this.#update({ selected: moveSelection(panel.selected, by, panel.hits.length) });
  }

  pick(): void {
    const panel = this.#panel();
    if (!panel) return;
    this.#pickWhenFound = textOf(panel.query) !== this.#shownQuery;
    const hit = panel.hits?.[panel.selected];
    if (this.#pickWhenFound || !hit) return;
    this.#store.setState({ panel: undefined });
    this.#send({ type: 'takeover', request: { agent: hit.agent, id: hit.id } });
  }

  async close(): Promise<void> {
    this.#store.setState({ panel: undefined });
    const history = await this.#history?.catch(() => undefined);
    await history?.close();
  }

  #panel(): FinderPanel | undefined {
    const { panel } = this.#store.getState();
    return panel?.type === 'finder' ? panel : undefined;
  }

  #update(change: Partial<FinderPanel>): void {
    const panel = this.#panel();
    if (panel) this.#store.setState({ panel: { ...panel, ...change } });
  }

  #connect(): Promise<History> {
    this.#history ??= this.#openHistory().catch((error: unknown) => {
      this.#history = undefined;
      throw error;
    });
    return this.#history;
  }

  /** One search at a time, so that fast typing never builds a queue of them. */
  async #search(): Promise<void> {
    this.#stale = true;
    if (this.#searching) return;
    this.#searching = true;
    try {
      const history = await this.#connect();
      while (this.#stale) await this.#searchOnce(history);
    } catch (error) {
      this.#update({ hits: [], problem: messageOf(error) });
    } finally {
      this.#searching = false;
    }
  }

  async #searchOnce(history: History): Promise<void> {
    this.#stale = false;
    const query = this.#panel()?.query;
    if (!query) return;
    const text = textOf(query);
    const hits = await history.search({ text, asYouType: true, limit: MAX_HITS });
    // Results that the refresh reorders must not move the selection to another session.
    const panel = this.#panel();
    const kept = text === this.#shownQuery && panel?.selected ? panel.hits?.[panel.selected] : undefined;
    const index = hits.findIndex((hit) => hit.agent === kept?.agent && hit.id === kept.id);
    this.#shownQuery = text;
    this.#update({ hits, selected: Math.max(0, index) });
    if (this.#pickWhenFound) this.pick();
  }

  async #refresh(): Promise<void> {
    if (this.#refreshing) return;
    this.#refreshing = true;
    let shownAt = 0;
    try {
      const history = await this.#connect();
      const { problems } = await history.refresh((indexing) => {
        if (Date.now() - shownAt < PROGRESS_MS) return;
        shownAt = Date.now();
        this.#update({ indexing });
        void this.#search();
      });
      const [first] = problems;
      const problem = first && `Could not read ${plural(problems.length, 'source')}: ${first.reason}`;
      if (problem) this.#update({ problem });
      await this.#search();
    } catch (error) {
      this.#update({ problem: messageOf(error) });
    } finally {
      this.#refreshing = false;
      this.#update({ indexing: undefined });
    }
  }
}
