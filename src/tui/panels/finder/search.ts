import type { History, SessionHit } from '../../../protocol/history.ts';
import { messageOf } from '../../../system/errors.ts';
import { draftOf } from '../../input/draft.ts';
import { singleFlight } from '../../single-flight.ts';
import type { TuiStore } from '../../state.ts';
import {
  type FinderState,
  hitsWanted,
  isSameSession,
  needsMoreHits,
  shownFinder,
  searchKey,
  searchOf,
  selectedHit,
  withHits,
} from './state.ts';

/** How often a running refresh updates its count and the results. */
const PROGRESS_MS = 250;

/** Keeps the finder's results and preview in step with what is typed, while the index catches up behind it. */
export class FinderSearch {
  readonly #store: TuiStore;
  readonly #openHistory: () => Promise<History>;
  readonly #installedAgents: () => Promise<string[]>;
  #history: Promise<History> | undefined;
  /** What a key asked for before the results for what was typed had arrived. */
  #whenFound: ((hit: SessionHit) => void) | undefined;

  readonly #search = singleFlight(
    () => this.#searchOnce(),
    (error) => this.#set({ hits: [], searchFailure: messageOf(error) }),
  );
  readonly #listAgents = singleFlight(
    async () => this.#set({ agents: await (await this.#connect()).agents() }),
    (error) => this.#set({ searchFailure: messageOf(error) }),
  );
  readonly #preview = singleFlight(
    () => this.#previewOnce(),
    (error) => this.#set({ preview: undefined, searchFailure: messageOf(error) }),
  );
  readonly #refresh = singleFlight(
    () => this.#refreshOnce(),
    (error) => this.#set({ indexing: undefined, refreshFailure: messageOf(error) }),
  );

  constructor(
    store: TuiStore,
    openHistory: () => Promise<History>,
    installedAgents: () => Promise<string[]>,
  ) {
    this.#store = store;
    this.#openHistory = openHistory;
    this.#installedAgents = installedAgents;
  }

  open(query: string): void {
    this.#whenFound = undefined;
    this.#store.setState({
      overlay: {
        type: 'finder',
        query: draftOf(query.replaceAll('\n', ' ')),
        agent: undefined,
        agents: [],
        workspace: undefined,
        hits: undefined,
        answered: undefined,
        hasMore: false,
        selected: 0,
        preview: undefined,
        installed: undefined,
        handOff: undefined,
        indexing: { done: 0, total: 0 },
        brokenSources: [],
        refreshFailure: undefined,
        searchFailure: undefined,
      },
    });
    this.#reload();
    this.#refresh();
  }

  /** Applies what the user changed, and fetches whatever that outdates. */
  change(changeOf: (panel: FinderState) => Partial<FinderState>): void {
    const before = this.#panel();
    if (!before) return;
    const panel = { ...before, ...changeOf(before) };
    this.#whenFound = undefined;
    this.#store.setState({ overlay: panel });
    if (searchKey(panel) !== searchKey(before) || needsMoreHits(panel)) this.#search();
    else if (panel.selected !== before.selected) this.#preview();
  }

  /** Acts on the selected session, once the list answers what has been typed. */
  withSelection(act: (hit: SessionHit) => void): void {
    const panel = this.#panel();
    if (!panel) return;
    const hit = selectedHit(panel);
    this.#whenFound = searchKey(panel) === panel.answered ? undefined : act;
    if (hit && !this.#whenFound) act(hit);
  }

  async close(): Promise<void> {
    this.#store.setState({ overlay: undefined });
    const history = await this.#history?.catch(() => undefined);
    await history?.close();
  }

  /** Fetches all that depends on what the index holds. */
  #reload(): void {
    this.#listAgents();
    this.#search();
  }

  #panel(): FinderState | undefined {
    return shownFinder(this.#store.getState());
  }

  #set(change: Partial<FinderState>): void {
    const panel = this.#panel();
    if (panel) this.#store.setState({ overlay: { ...panel, ...change } });
  }

  #connect(): Promise<History> {
    this.#history ??= this.#openHistory().catch((error: unknown) => {
      this.#history = undefined;
      throw error;
    });
    return this.#history;
  }

  async #searchOnce(): Promise<void> {
    const history = await this.#connect();
    if (!this.#panel()?.installed) this.#set({ installed: await this.#installedAgents() });
    const asked = this.#panel();
    if (!asked) return;
    const { agent, workspace } = asked;
    const hits = await history.search({
      ...searchOf(asked),
      asYouType: true,
      limit: hitsWanted(asked),
      here: this.#store.getState().view.info?.workspace,
      ...(agent && { agent }),
      ...(workspace && { workspace }),
    });
    const panel = this.#panel();
    if (!panel) return;
    this.#set(withHits(panel, asked, hits));
    if (this.#whenFound) this.withSelection(this.#whenFound);
    this.#preview();
  }

  async #previewOnce(): Promise<void> {
    const history = await this.#connect();
    const panel = this.#panel();
    const hit = selectedHit(panel);
    if (!panel || !hit) return;
    const items = await history.preview({ agent: hit.agent, id: hit.id }, searchOf(panel).text);
    const shown = this.#panel()?.preview;
    const keepsPlace = shown && isSameSession(shown.hit, hit) && shown.hit.snippet === hit.snippet;
    this.#set({ preview: { hit, items, scroll: keepsPlace ? shown.scroll : 0 } });
  }

  async #refreshOnce(): Promise<void> {
    if (!this.#panel()) return;
    const history = await this.#connect();
    let shownAt = 0;
    const { problems } = await history.refresh((indexing) => {
      if (Date.now() - shownAt < PROGRESS_MS) return;
      shownAt = Date.now();
      this.#set({ indexing });
      this.#reload();
    });
    // Until the last search answers, an empty list must not read as "no match".
    const isEmpty = this.#panel()?.hits?.length === 0;
    this.#set({ indexing: undefined, brokenSources: problems, ...(isEmpty && { hits: undefined }) });
    this.#reload();
  }
}
