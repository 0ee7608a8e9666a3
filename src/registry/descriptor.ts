import type { Paths } from '../config/paths.ts';
import type { Reader } from '../index/sources/reader.ts';
import type { Driver } from '../protocol/driver.ts';
import type { Launch } from '../protocol/history.ts';

/** All that baton knows about one agent. Each optional part gives one ability, and any may be left out. */
export interface AgentDescriptor {
  /** What users type, and what is stored with its sessions. Never change it. */
  name: string;
  label: string;
  command: string;
  /** How to get it, as the end of "Install it with: ". */
  install: string;
  /** The context window of its usual models, in tokens. Absent if it has no usual ones. */
  window?: number;
  /** Its past sessions can be found, shown and handed to another agent. */
  reader?(): Promise<Reader>;
  /**
   * Signs that it may have sessions: a path that exists (`~/.x`, `$XDG_DATA_HOME/x`) or a variable that is set (`$X_HOME`).
   * With none of them the reader is not loaded. Leave it out if sessions can be anywhere.
   */
  stores?: string[];
  /** Its own interface can be opened, to take a session over. */
  launcher?: Launcher;
  /** It can answer in baton's interface, and work as a sub-agent. */
  driver?: DriverEntry;
  /** Tells that a session is open. Without it, baton looks for the id on the command lines of `command`. */
  holder?(): Promise<HolderFinder>;
}

/** How to start an agent's own interface. */
export interface Launcher {
  /** Nothing for a session that it cannot resume, which is handed to it instead. */
  resumeArgs(id: string): string[] | undefined;
  /** Tells a session that only its editor extension can resume. */
  isEditors?(id: string): boolean;
  /** Without these, a background process of the agent's holds the session after the user has quit. */
  soleWriterArgs?: string[];
  /** Continues in a copy of the session. Absent if the agent cannot. */
  forkArgs?(id: string): string[];
  /** Absent if it cannot be handed another agent's conversation. baton itself gets a copy instead. */
  handOff?(): Promise<HandOff>;
  /** The variables that point the agent at the store which holds the session. */
  storeEnv?(location: string): Record<string, string>;
  /** It resumes a session only in the folder where that began. */
  boundToFolder?: true;
}

/** What an agent is told of a conversation that it continues. */
export interface Brief {
  /** The first request, on one line. */
  title: string;
  /** All of it as one prompt. It starts with a word, never a command. */
  text: string;
  /** The same as a conversation, for an agent that can import one. */
  turns: { role: 'user' | 'assistant'; text: string }[];
}

/** Prepares a new session that begins with the brief, of which nothing may be among the arguments. */
export type HandOff = (
  brief: Brief,
  /** `folder` is private and empty, and is removed once the agent has exited. */
  place: LocalMachine & { command: string; cwd: string; folder: string },
) => Promise<Pick<Launch, 'args' | 'env' | 'input'>>;

export interface DriverEntry {
  /** The program to drive, if that is not the agent's `command`. */
  command?: string;
  /** For `DriverTerms.args`. */
  args?: string[];
  /** Whether its approval requests reach baton. */
  asks: boolean;
  takesMcpServers: boolean;
  /** It says what it costs, even for a model that is newer than the bundled prices. */
  reportsCost?: boolean;
  /** Its driver honours `DriverTerms.ephemeral`. */
  forks?: true;
  load(): Promise<Driver>;
}

/** Gives the id of a live process that has the session open. It only looks: no lock is taken or removed. */
export type HolderFinder = (
  session: { id: string; command: string },
  machine: LocalMachine,
) => Promise<number | undefined>;

export interface LocalMachine {
  paths: Paths;
  env: NodeJS.ProcessEnv;
}
