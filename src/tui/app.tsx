import { type Instance, render } from 'ink';
import { createElement, type ReactNode } from 'react';
import { LAYOUT } from './layout.tsx';
import { LiveRegion } from './live-region.tsx';
import { Transcript } from './panels/transcript/index.tsx';
import type { TuiStore } from './state.ts';
import type { Drawing } from './text/rows.ts';

interface Props {
  store: TuiStore;
  /** Hears of each frame of the live region. Without it, only the transcript is drawn. */
  onFrame?: (frame: Drawing) => void;
}

export interface RenderedApp extends Omit<Instance, 'rerender'> {
  rerender(props: Props): void;
}

function App({ store, onFrame }: Props): ReactNode {
  return (
    <>
      <Transcript store={store} />
      {onFrame && (
        <LiveRegion store={store} onFrame={onFrame}>
          {LAYOUT}
        </LiveRegion>
      )}
    </>
  );
}

export function renderApp(props: Props, options: Parameters<typeof render>[1]): RenderedApp {
  const ink = render(createElement(App, props), options);
  return { ...ink, rerender: (next) => ink.rerender(createElement(App, next)) };
}
