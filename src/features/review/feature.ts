import type { Feature, SessionHost, SlashCommand } from '../../protocol/feature.ts';
import type { ReviewOptions } from './review.ts';

/** `/review`. Its code is loaded at the first use. */
export function reviewFeature(host: SessionHost, options: ReviewOptions): Feature {
  const command: SlashCommand = {
    name: 'review',
    summary: 'Have another agent review the changes',
    argument: '[agent] [focus]',
    run: async (argument) => (await import('./review.ts')).startReview(host, argument, options),
  };
  return { commands: () => [command] };
}
