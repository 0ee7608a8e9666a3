import type { Command } from '../../protocol/command.ts';
import type { Store } from '../state/store.ts';
import type { ServicesLink } from './services-link.ts';
import type { Finder } from './finder.ts';

/** Everything that a key or a slash command can act on. */
export interface Context {
  store: Store;
  finder: Finder;
  services: ServicesLink;
  reader: { showHelp(): void; showDetails(): void; copyReply(): void };
  send(command: Command): void;
  /** Stops the process until the shell brings it back. */
  suspend(): void;
  quit(): void;
}
