import type { Feature } from '../../protocol/feature.ts';

export function localDate(now = new Date()): string {
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

const titleFor = (date: string): string => `The date is now ${date}`;

/** The system prompt keeps the date on which it was built, so that caches hit. A later one comes as a notice. */
export function dateFeature(): Feature {
  let known = localDate();
  return {
    async beforeTurn() {
      const today = localDate();
      return today === known ? undefined : { title: titleFor(today), text: `${titleFor(today)}.` };
    },
    // Known only once delivered, since the message may yet be refused or interrupted.
    observe(event) {
      if (event.type !== 'item' || event.item.type !== 'notice') return;
      if (event.item.title === titleFor(localDate())) known = localDate();
    },
  };
}
