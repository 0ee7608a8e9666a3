import { Text, useCursor } from 'ink';
import {
  Children,
  createContext,
  Fragment,
  isValidElement,
  type ReactNode,
  use,
  useEffect,
  useLayoutEffect,
  useState,
} from 'react';
import { useStore } from 'zustand';
import { type Frame, FrameBuilder } from './frame.ts';
import type { Panel } from './panel.ts';
import type { TuiStore } from './state.ts';

export interface PanelComponent {
  (): ReactNode;
  panel: Panel;
}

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

/**
 * A component that renders only when its own rows change. It draws through a function, and not in its body, since
 * every panel's height has to be known before any is shown: measuring after a render would flicker.
 */
export function definePanel<Selected extends object>(panel: Panel<Selected>): PanelComponent {
  function PanelRows(): ReactNode {
    const rows = useFrame(({ rowsByPanel }) => rowsByPanel.get(panel));
    return rows?.length ? <Text>{rows.join('\n')}</Text> : null;
  }
  return Object.assign(PanelRows, { panel });
}

export function panelsIn(children: ReactNode): Panel[] {
  return Children.toArray(children).flatMap((child) => {
    if (isValidElement<{ children: ReactNode }>(child)) {
      if (child.type === Fragment) return panelsIn(child.props.children);
      if (typeof child.type === 'function' && 'panel' in child.type)
        return (child.type as PanelComponent).panel;
    }
    throw new Error(
      'The live region holds only components made by definePanel, since it has to count their rows.',
    );
  });
}

/** The part of the screen that is redrawn. It is always shorter than the window. */
export function LiveRegion({ store, onFrame, children }: Props): ReactNode {
  const [source] = useState(() => ({ store, builder: new FrameBuilder(panelsIn(children)) }));
  return (
    <FrameContext value={source}>
      {children}
      <CursorAndClock store={store} onFrame={onFrame} />
    </FrameContext>
  );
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
