import type { Terminal } from '../protocol/agent.ts';
import { messageOf } from '../system/errors.ts';
import type { AgentEvent } from '../protocol/event.ts';
import type { Streams } from './screen.tsx';
import { Recent } from './state/recent.ts';
import type { Store } from './state/store.ts';
import { hang, INDENT, wrap } from './text/layout.ts';
import { theme } from './theme.ts';
import type { Pages } from './viewer/pager.ts';

interface Parts {
  store: Store;
  terminal: Terminal;
  streams: Streams;
  env: NodeJS.ProcessEnv;
  print(rows: string[]): void;
}

/** Ways to read beyond the transcript: its details, the help and the clipboard. Each is loaded when first used. */
export class Reader {
  readonly #parts: Parts;
  readonly #recent = new Recent();
  readonly #closing = new AbortController();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  hear(event: AgentEvent): void {
    this.#recent.hear(event);
  }

  showDetails(): void {
    const { items } = this.#recent;
    if (items.length === 0) return this.#parts.store.setState({ hint: 'There is nothing to show yet.' });
    this.#view(async () => {
      const { detailSections } = await import('./viewer/details.ts');
      return { title: 'Details', opensAt: 'end', sections: (width) => detailSections(items, width) };
    });
  }

  showHelp(): void {
    this.#view(async () => {
      const { helpSections } = await import('./views/help.ts');
      return {
        title: 'Help',
        opensAt: 'start',
        sections: (width) => helpSections(this.#parts.store.getState(), width),
      };
    });
  }

  copyReply(): void {
    const { lastReply } = this.#recent;
    if (lastReply === '') return this.#say('There is no reply to copy yet.');
    import('./clipboard.ts')
      .then(({ copyReply }) =>
        copyReply(lastReply, this.#parts.env, (text) => this.#parts.streams.stdout.write(text)),
      )
      .then((outcome) => this.#say(outcome))
      .catch((error: unknown) => this.#say(`Not copied: ${messageOf(error)}`));
  }

  /** Leaves the viewer at once, if it is open. */
  close(): void {
    this.#closing.abort();
  }

  #view(load: () => Promise<Pages>): void {
    const { store, terminal, streams } = this.#parts;
    Promise.all([load(), import('./viewer/viewer.ts')])
      .then(([pages, { view }]) => terminal.suspend(() => view(pages, store, streams, this.#closing.signal)))
      .catch((error: unknown) => store.setState({ hint: messageOf(error) }));
  }

  #say(text: string): void {
    const { store, print } = this.#parts;
    print(hang(wrap(theme.dim(text), store.getState().size.columns - INDENT.length), INDENT));
  }
}
