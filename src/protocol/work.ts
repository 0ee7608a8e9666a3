// The schema is apart, so that the first frame does not load zod.
import type { Work } from './work-schema.ts';

export type { Work };

export function isActive(work: Work): boolean {
  return work.state === 'queued' || work.state === 'running';
}
