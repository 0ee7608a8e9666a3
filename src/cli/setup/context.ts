import type { LiveSettings } from '../../config/live-settings.ts';
import type { Paths } from '../../config/paths.ts';
import type { KeptFlags } from '../../features/kept-flags.ts';
import type { Clients, UserTerminal } from '../../protocol/agent.ts';
import type { ChildSpec, OpenChild } from '../../protocol/child.ts';
import type { History } from '../../protocol/history.ts';
import type { SessionManager } from '../../session/manager.ts';
import type { Store } from '../../store/store.ts';
import type { SessionFlags } from '../options.ts';

/** What the process gives each session that it sets up. */
export interface SessionContext {
  env: NodeJS.ProcessEnv;
  paths: Paths;
  flags: SessionFlags;
  keptFlags: KeptFlags;
  live: LiveSettings;
  /** The project has files that wait for trust, and the user has not been asked. */
  asksTrust: boolean;
  store: Store;
  manager: SessionManager;
  history(): Promise<History>;
  /** Opens the agent that `spec.agent` names, as a session in this process. */
  openVendorChild: OpenChild;
  /** A user is present, who can be asked to set up a model or choose a folder. */
  interactive?: boolean;
  terminal?: UserTerminal;
  clients?: Clients;
  child?: ChildSpec;
}
