import { Static, Text } from 'ink';
import { type ReactNode, useLayoutEffect } from 'react';
import { useStore } from 'zustand';
import type { TuiStore } from '../../state.ts';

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

/** Printed chunks are forgotten this many at a time, since forgetting costs a render. */
const KEPT_CHUNKS = 50;

/** Finished output, printed once into the scrollback. It takes no rows of the live region. */
export function Transcript({ store }: { store: TuiStore }): ReactNode {
  const chunks = useStore(store, (state) => state.transcript);
  useLayoutEffect(() => {
    if (chunks.length >= KEPT_CHUNKS) store.setState({ transcript: [] });
  }, [store, chunks]);
  return <Static items={chunks}>{(chunk, at) => <Text key={at}>{chunk}</Text>}</Static>;
}
