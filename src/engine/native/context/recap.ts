import type { Feature, WorkRegistry } from '../../../protocol/feature.ts';
import { isActive } from '../../../system/work-status.ts';

/** Keeps the handles of running work in view, which a summary may drop. */
export function workRecap(work: WorkRegistry): Feature {
  return {
    recap() {
      const active = work.list().filter(isActive);
      const lines = active.map(({ id, kind, state, title }) => `- ${id} (${kind}, ${state}): ${title}`);
      return lines.length > 0 ? ['## Background work', ...lines].join('\n') : undefined;
    },
  };
}
