interface TranscriptState {
  /** Finished output since the screen was last mounted, in rendered chunks. Only ever appended to. */
  transcript: string[];
  /** The rows of the reply that may still change. */
  replyTail: string[];
}

declare module '../../state.ts' {
  interface TuiState extends TranscriptState {}
}

export const INITIAL_TRANSCRIPT: TranscriptState = { transcript: [], replyTail: [] };
