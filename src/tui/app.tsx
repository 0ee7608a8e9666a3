import { Static, Text, useCursor } from 'ink';
import { type ReactNode, useEffect, useLayoutEffect, useReducer } from 'react';
import { useStore } from 'zustand';
import { fittedRows } from './ink/fitted-rows.ts';
import type { Store } from './state/store.ts';
import { tickInterval } from './views/activity.ts';
import { composeFrame } from './views/frame.ts';
import type { View } from './views/rows.ts';

interface Props {
  store: Store;
  /** Hears of each frame of the live region. Without it, only the transcript is drawn. */
  onFrame?: (frame: View) => void;
}

/** Printed chunks are forgotten this many at a time, since forgetting costs a render. */
const KEPT_CHUNKS = 50;

/** Everything arrives here as finished rows, which Ink stacks with no layout (see ink/stack-rows.ts). */
export function App({ store, onFrame }: Props): ReactNode {
  return (
    <>
      <Transcript store={store} />
      {onFrame && <LiveRegion store={store} onFrame={onFrame} />}
    </>
  );
}

function Transcript({ store }: Props): ReactNode {
  const chunks = useStore(store, (state) => state.transcript);
  useLayoutEffect(() => {
    if (chunks.length >= KEPT_CHUNKS) store.setState({ transcript: [] });
  }, [store, chunks]);
  return <Static items={chunks}>{(chunk, at) => <Text key={at}>{chunk}</Text>}</Static>;
}

function LiveRegion({ store, onFrame }: Required<Props>): ReactNode {
  const state = useStore(store);
  useTick(tickInterval(state));
  // oxlint-disable-next-line react/purity -- Reading the clock here lets any frame advance the spinner.
  const frame = composeFrame(state, Date.now());
  useCursor().setCursorPosition(frame.cursor);
  useLayoutEffect(() => onFrame(frame));
  return <Text>{fittedRows(frame.rows, state.size.columns)}</Text>;
}

/** Renders again once `interval` has passed with no other render, so streaming pays for no extra frames. */
function useTick(interval: number | undefined): void {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    if (interval === undefined) return undefined;
    const timer = setTimeout(tick, interval);
    return () => clearTimeout(timer);
  });
}
