import type { Effect } from '../protocol/tool.ts';

/** A file as it was named, and where its links lead. Both are absolute. */
export interface Target {
  named: string;
  real: string;
}

/** One simple command of a shell script. */
export interface ShellStep {
  /** Its variables, program and arguments. What cannot be known in advance stays as it was written. */
  words: string[];
  /** The commands that it may amount to, without variables, wrappers and the program's folder. */
  aliases: string[][];
  readOnly: boolean;
  /** Whether it reads the contents of whole folders. */
  sweeps: boolean;
  /** The arguments that may name files. */
  operands: Target[];
  /** The files that it is known to change. */
  changes: Target[];
}

/** What the parts of a script that cannot be judged may run, read and change. These are guesses, so they only ask. */
export interface Mentioned {
  commands: string[][];
  reads: Target[];
  edits: Target[];
}

export interface Script {
  steps: ShellStep[];
  /** Files that it redirects from and to. */
  inputs: Target[];
  outputs: Target[];
  mentioned: Mentioned;
  /** False if the steps may not be all that it does. */
  understood: boolean;
  /** Whether some of it could not be parsed or looked through, so that something may be missing. */
  garbled: boolean;
  /** Variables that it must be given in order to be read-only. */
  env?: Record<string, string>;
}

/** An `Access` with everything looked up that the policy needs, so that the policy itself can be pure. */
export interface CallFacts {
  tool: string;
  effect: Effect;
  targets: Target[];
  host?: string;
  subject?: string;
  leavesSandbox?: string;
  command?: string;
  script?: Script;
}

/** With their links resolved. */
export interface Folders {
  /** Present if the workspace is in a worktree, which stands for its project. */
  worktree?: { root: string; project: string };
  workspace: string;
  home: string;
  /** Where baton keeps its settings and saved rules. */
  own: string[];
}
