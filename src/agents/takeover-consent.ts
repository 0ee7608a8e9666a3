import type { Where } from '../protocol/child-sessions.ts';
import type { SessionHost } from '../protocol/feature.ts';

/** Ends a sentence that says what opens. */
export const OPENS: Record<Where, string> = {
  terminal: 'opens in a new pane or window',
  in_app: 'opens in this terminal, until you quit it',
};

/** Asked whatever the approval mode: it is the user's own screen and keys that are handed over. */
export async function consentsToTakeover(
  host: SessionHost,
  { name, body }: { name: string; body: string },
  signal: AbortSignal,
): Promise<boolean> {
  const choices = [
    { id: 'yes', label: 'Take it over' },
    { id: 'no', label: 'Stay here' },
  ];
  const answer = await host.ask({ kind: 'approval', title: `Take over ${name}?`, body, choices }, signal);
  return answer.type === 'choice' && answer.id === 'yes';
}
