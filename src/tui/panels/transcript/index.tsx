import { Static, Text } from 'ink';
import { type ReactNode, useLayoutEffect } from 'react';
import { useStore } from 'zustand';
import type { TuiStore } from '../../state.ts';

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
