import type { Feature } from '../../protocol/feature.ts';
import { dayOf } from '../../store/spending.ts';

/** The system prompt keeps the date on which it was built, so that caches hit. A later one comes as a notice. */
export function dateFeature(): Feature {
  let known = dayOf(Date.now());
  return {
    async beforeTurn() {
      const today = dayOf(Date.now());
      if (today === known) return undefined;
      const title = `The date is now ${today}`;
      return { title, text: `${title}.`, onDelivered: () => void (known = today) };
    },
  };
}
