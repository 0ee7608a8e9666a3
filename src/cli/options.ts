/** The flags that every command which opens a session takes. */
export interface SessionFlags {
  continue?: boolean;
  /** True when the flag came without an id. */
  resume?: string | true;
  /** Go on in a copy of the session that `continue` or `resume` names. */
  fork?: boolean;
  /** Who answers: baton, or another vendor's agent. */
  agent?: string;
  model?: string;
  baseUrl?: string;
  approval?: string;
  yolo?: boolean;
  /** Trust this folder, for this run alone. */
  trust?: boolean;
}

/** How long `baton run` waits, in all, for shell jobs and wake-ups. */
export const DEFAULT_WAIT_SECONDS = 600;

export const EXIT = { done: 0, failed: 1, usage: 2, refused: 3, interrupted: 130 } as const;
