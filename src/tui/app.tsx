import { Static, Text, useCursor } from 'ink';
import { memo, type ReactNode, useEffect, useLayoutEffect, useReducer } from 'react';
import { useStore } from 'zustand';
import type { Store } from './state/store.ts';
import { tickInterval } from './views/activity.ts';
import { composeFrame } from './views/frame.ts';
import type { View } from './views/rows.ts';

interface Props {
  store: Store;
  /** Hears of each frame of the live region. Without it, only the transcript is drawn. */
  onFrame?: (frame: View) => void;
}

/** Everything arrives here as finished rows, which leaves Yoga one node for each to lay out. */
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
  return <Static items={chunks}>{(chunk, at) => <Text key={at}>{chunk || ' '}</Text>}</Static>;
}

function LiveRegion({ store, onFrame }: Required<Props>): ReactNode {
  const state = useStore(store);
  useTick(tickInterval(state));
  // oxlint-disable-next-line react/purity -- Reading the clock here lets any frame advance the spinner.
  const frame = composeFrame(state, Date.now());
  useCursor().setCursorPosition(frame.cursor);
  useLayoutEffect(() => onFrame(frame));
  return frame.rows.map((row, at) => <Row key={at} text={row} />);
}

/** Ink gives empty text no height. */
const Row = memo(({ text }: { text: string }): ReactNode => <Text wrap="truncate">{text || ' '}</Text>);

/** Renders again once `interval` has passed with no other render, so streaming pays for no extra frames. */
function useTick(interval: number | undefined): void {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    if (interval === undefined) return undefined;
    const timer = setTimeout(tick, interval);
    return () => clearTimeout(timer);
  });
}
