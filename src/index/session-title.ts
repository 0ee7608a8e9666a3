import type { Item } from '../protocol/transcript.ts';
import { maskSecrets } from '../system/secrets.ts';
import { oneLine } from '../system/text.ts';
import { isBatonTitle } from './baton-prompts.ts';

const TITLE_LENGTH = 120;

/** What can name a session that its agent has not named. */
export interface TitleSources {
  firstPrompt: string | null;
  /** What the session was started for, such as a hand-off or a review, if the user has said nothing in it. */
  purpose?: string;
}

export function noteForTitle(item: Item, sources: TitleSources): void {
  if (item.type === 'user' && !item.imported) sources.firstPrompt ??= titleLine(item.text);
  else if (item.type === 'notice') sources.purpose ??= item.title;
}

/** Some agents name a session with the start of its first message, which baton may have written. */
export function sessionTitle(given: string | undefined, { firstPrompt, purpose }: TitleSources): string {
  return titleLine((given && !isBatonTitle(given) ? given : (firstPrompt ?? purpose)) ?? 'Untitled');
}

function titleLine(text: string): string {
  return oneLine(maskSecrets(text), TITLE_LENGTH);
}
