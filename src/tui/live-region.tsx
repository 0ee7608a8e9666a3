import { Text, useCursor } from 'ink';
import { createContext, type ReactNode, use, useEffect, useLayoutEffect, useState } from 'react';
import { useStore } from 'zustand';
import { panelsIn, RowsContext } from './define-panel.tsx';
import { type Frame, FrameBuilder } from './frame.ts';
import type { Panel } from './panel.ts';
import type { TuiStore } from './state.ts';

interface FrameSource {
  store: TuiStore;
  builder: FrameBuilder;
}

interface Props {
  store: TuiStore;
  onFrame(frame: Frame): void;
  /** Components made by `definePanel`, from top to bottom. */
  children: ReactNode;
}

const FrameContext = createContext<FrameSource | undefined>(undefined);

/** The part of the screen that is redrawn. It is always shorter than the window. */
export function LiveRegion({ store, onFrame, children }: Props): ReactNode {
  const [source] = useState(() => ({ store, builder: new FrameBuilder(panelsIn(children)) }));
  return (
    <FrameContext value={source}>
      <RowsContext value={PanelRows}>{children}</RowsContext>
      <CursorAndClock store={store} onFrame={onFrame} />
    </FrameContext>
  );
}

function PanelRows({ panel }: { panel: Panel }): ReactNode {
  const rows = useFrame(({ rowsByPanel }) => rowsByPanel.get(panel));
  return rows?.length ? <Text>{rows.join('\n')}</Text> : null;
}

function CursorAndClock({ store, onFrame }: Omit<Props, 'children'>): ReactNode {
  const frame = useFrame((whole) => whole);
  const ticks = useStore(store, (state) => state.ticks);
  useCursor().setCursorPosition(frame.cursor);
  useLayoutEffect(() => onFrame(frame));
  // Every frame restarts the wait, so streaming pays for no extra ones.
  useEffect(() => {
    if (frame.tick === undefined) return undefined;
    const timer = setTimeout(() => store.setState({ ticks: ticks + 1 }), frame.tick);
    return () => clearTimeout(timer);
  }, [store, frame, ticks]);
  return null;
}

function useFrame<Part>(select: (frame: Frame) => Part): Part {
  const source = use(FrameContext);
  if (!source) throw new Error('A panel belongs inside <LiveRegion>.');
  return useStore(source.store, (state) => select(source.builder.frameOf(state)));
}
