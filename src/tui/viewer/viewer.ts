import type { Terminal } from '../../protocol/agent.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type { Item } from '../../protocol/transcript.ts';
import { messageOf } from '../../system/errors.ts';
import { clipMiddle } from '../../system/text.ts';
import { questionRows } from '../panels/dialog/question.ts';
import { shownDialog } from '../panels/dialog/state.ts';
import { itemsAfter } from '../panels/transcript/replay.ts';
import type { Streams } from '../screen.ts';
import { showError, type TuiStore } from '../state.ts';
import { hang, INDENT, wrap } from '../text/layout.ts';
import { theme } from '../theme.ts';
import type { Pages } from './pager.ts';

interface ViewerOptions {
  store: TuiStore;
  terminal: Terminal;
  streams: Streams;
  env: NodeJS.ProcessEnv;
  print(rows: string[]): void;
}

/** Ways to read beyond the transcript: its details, the help and the clipboard. Each is loaded when first used. */
export class Viewer {
  readonly #options: ViewerOptions;
  readonly #recent = new RecentItems();
  readonly #closing = new AbortController();

  constructor(options: ViewerOptions) {
    this.#options = options;
  }

  hear(event: AgentEvent): void {
    this.#recent.hear(event);
    if (event.type !== 'page') return;
    this.#view(async () => {
      const { diffSections } = await import('./details.ts');
      return { title: event.title, opensAt: 'start', sections: (width) => diffSections(event.diffs, width) };
    });
  }

  /** What the open question asks about, or else the transcript with nothing folded. */
  showDetails(): void {
    const question = shownDialog(this.#options.store.getState())?.question;
    if (question && (question.diff || question.body)) {
      return this.#view(async () => ({
        title: question.kind === 'approval' ? 'Approval' : 'Question',
        opensAt: 'start',
        sections: (width) => [questionRows(question, width)],
      }));
    }
    const { items } = this.#recent;
    if (items.length === 0) return this.#options.store.setState({ hint: 'There is nothing to show yet.' });
    this.#view(async () => {
      const { detailSections } = await import('./details.ts');
      return { title: 'Details', opensAt: 'end', sections: (width) => detailSections(items, width) };
    });
  }

  showHelp(): void {
    this.#view(async () => {
      const { helpSections } = await import('./help.ts');
      return {
        title: 'Help',
        opensAt: 'start',
        sections: (width) => helpSections(this.#options.store.getState(), width),
      };
    });
  }

  copyReply(): void {
    const { lastReply } = this.#recent;
    if (lastReply === '') return this.#say('There is no reply to copy yet.');
    import('./clipboard.ts')
      .then(({ copyReply }) =>
        copyReply(lastReply, this.#options.env, (text) => this.#options.streams.stdout.write(text)),
      )
      .then((outcome) => this.#say(outcome))
      .catch((error: unknown) => this.#say(`Not copied: ${messageOf(error)}`));
  }

  /** Leaves the viewer at once, if it is open. */
  close(): void {
    this.#closing.abort();
  }

  #view(load: () => Promise<Pages>): void {
    const { store, terminal, streams } = this.#options;
    Promise.all([load(), import('./pager.ts')])
      .then(([pages, { showPages }]) =>
        terminal.suspend(() => showPages(pages, store, streams, this.#closing.signal)),
      )
      .catch((error: unknown) => showError(store, error));
  }

  #say(text: string): void {
    const { store, print } = this.#options;
    print(hang(wrap(theme.dim(text), store.getState().size.columns - INDENT.length), INDENT));
  }
}

const MAX_ITEMS = 200;
const MAX_TEXT = 100_000;
const MAX_TOTAL = 1_000_000;

/** The end of the session, with what the transcript folds away, in bounded memory. */
export class RecentItems {
  #kept: { item: Item; size: number }[] = [];
  #sessionId: string | undefined;
  #total = 0;
  #lastReply = '';

  get items(): Item[] {
    return this.#kept.map(({ item }) => item);
  }

  /** Whole, as the model wrote it. */
  get lastReply(): string {
    return this.#lastReply;
  }

  hear(event: AgentEvent): void {
    if (event.type === 'item') this.#keep(event.item);
    if (event.type !== 'session' && event.type !== 'snapshot') return;
    const { info, items } = event.type === 'session' ? event : event.view;
    if (event.type === 'session' || info?.id !== this.#sessionId) {
      this.#sessionId = info?.id;
      this.#kept = [];
      this.#total = 0;
      this.#lastReply = '';
    }
    for (const item of itemsAfter(this.items, items)) this.#keep(item);
  }

  #keep(whole: Item): void {
    if (whole.type === 'assistant' && whole.text.trim() !== '') this.#lastReply = whole.text.trim();
    const item = trimmed(whole);
    const size = Object.values(item).reduce<number>(
      (sum, value) => sum + (typeof value === 'string' ? value.length : 0),
      0,
    );
    this.#kept.push({ item, size });
    this.#total += size;
    while (this.#kept.length > MAX_ITEMS || this.#total > MAX_TOTAL)
      this.#total -= this.#kept.shift()?.size ?? this.#total;
  }
}

function trimmed(item: Item): Item {
  const cut = (text = ''): string => clipMiddle(text, MAX_TEXT);
  if (item.type === 'tool')
    return { ...item, output: cut(item.output), diff: cut(item.diff), images: undefined };
  if (item.type !== 'assistant') return { ...item, text: cut(item.text) };
  return { ...item, text: cut(item.text), reasoning: cut(item.reasoning), calls: [], replay: undefined };
}
