import { Children, createContext, Fragment, isValidElement, type ReactNode, use } from 'react';
import type { Panel } from './panel.ts';

export interface PanelComponent {
  (): ReactNode;
  panel: Panel;
}

/** The live region provides what shows a panel's rows, so that no panel loads Ink. */
export const RowsContext = createContext<(props: { panel: Panel }) => ReactNode>(() => {
  throw new Error('A panel belongs inside <LiveRegion>.');
});

/**
 * A component that renders only when its own rows change. It draws through a function, and not in its body, since
 * every panel's height has to be known before any is shown: measuring after a render would flicker.
 */
export function definePanel<Selected extends object>(panel: Panel<Selected>): PanelComponent {
  function Component(): ReactNode {
    const Rows = use(RowsContext);
    return <Rows panel={panel} />;
  }
  return Object.assign(Component, { panel });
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
