/** The flags that every command which opens a session takes. */
export interface SessionFlags {
  continue?: boolean;
  /** True when the flag came without an id. */
  resume?: string | true;
  model?: string;
  baseUrl?: string;
  approval?: string;
  yolo?: boolean;
}

export const EXIT = { done: 0, failed: 1, usage: 2, refused: 3, interrupted: 130 } as const;
