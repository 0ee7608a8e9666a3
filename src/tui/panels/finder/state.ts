import type { SessionInfo } from '../../../protocol/event.ts';
import type { IndexProgress, IndexReport, SessionHit, SessionRef } from '../../../protocol/history.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { type Draft, textOf } from '../../input/draft.ts';
import type { TuiState } from '../../state.ts';

/** Enough to fill a window. Reading a hit's passage is most of a search's cost, so the rest wait until wanted. */
export const FIRST_HITS = 24;
const MAX_HITS = 50;

/** `file:src/tax.ts` or `file:"my notes.md"`, but not a `file://` address. */
const FILE_FILTER = /(?<!\S)file:(?!\/\/)(?:"([^"]*)"?|(\S*))/;

export interface Preview {
  hit: SessionHit;
  items: Item[];
  /** Rows away from where the preview opens, which is at the match. */
  scroll: number;
}

export interface FinderState {
  type: 'finder';
  query: Draft;
  agent: string | undefined;
  /** Those that have sessions, which are all that the filter offers. */
  agents: string[];
  workspace: string | undefined;
  /** Absent until the first search has answered. */
  hits: SessionHit[] | undefined;
  /** The `searchKey` that the hits answer. */
  answered: string | undefined;
  /** Whether a larger search could add to the hits. */
  hasMore: boolean;
  selected: number;
  preview: Preview | undefined;
  /** The agents that a session can be handed to. Known before the first hits are. */
  installed: string[] | undefined;
  /** Present while the user chooses an agent to continue a session in. */
  handOff: { hit: SessionHit; agents: string[]; selected: number } | undefined;
  /** Present while the index is being refreshed. */
  indexing: IndexProgress | undefined;
  brokenSources: IndexReport['problems'];
  refreshFailure: string | undefined;
  searchFailure: string | undefined;
}

declare module '../../state.ts' {
  interface Overlays {
    finder: FinderState;
  }
}

export function shownFinder({ overlay }: TuiState): FinderState | undefined {
  return overlay?.type === 'finder' ? overlay : undefined;
}

export function isCurrentSession(session: SessionInfo | undefined, hit: SessionRef): boolean {
  if (hit.agent === 'baton') return hit.id === session?.id;
  return hit.agent === session?.agent && hit.id === session.vendorSession;
}

/** What was typed, as the words to look for and the file to filter by. */
export function searchOf({ query }: FinderState): { text: string; file?: string } {
  const typed = textOf(query);
  const [filter, quoted, bare] = FILE_FILTER.exec(typed) ?? [];
  if (!filter) return { text: typed };
  return { text: typed.replace(FILE_FILTER, '').trimStart(), file: (quoted ?? bare)?.trim() || undefined };
}

export function searchKey({ query, agent, workspace }: FinderState): string {
  return JSON.stringify([textOf(query), agent, workspace]);
}

export function selectedHit(panel: FinderState | undefined): SessionHit | undefined {
  return panel?.hits?.[panel.selected];
}

export function isSameSession(a: SessionRef | undefined, b: SessionRef | undefined): boolean {
  return a !== undefined && a.agent === b?.agent && a.id === b.id;
}

/** How many hits to ask for: all of them, once the selection is halfway down the first. */
export function hitsWanted(panel: FinderState): number {
  const isDeep = panel.selected >= FIRST_HITS / 2 || (panel.hits?.length ?? 0) > FIRST_HITS;
  return isDeep && searchKey(panel) === panel.answered ? MAX_HITS : FIRST_HITS;
}

export function needsMoreHits(panel: FinderState): boolean {
  return panel.hasMore && hitsWanted(panel) > FIRST_HITS;
}

/** New results for the same search must not move the selection to another session. */
export function withHits(panel: FinderState, asked: FinderState, found: SessionHit[]): Partial<FinderState> {
  const answered = searchKey(asked);
  const isSameSearch = answered === panel.answered;
  const hits = isSameSearch && needsMoreHits(asked) ? extended(panel.hits ?? [], found) : found;
  const kept = isSameSearch && panel.selected > 0 ? selectedHit(panel) : undefined;
  const index = hits.findIndex((hit) => isSameSession(hit, kept));
  const hasMore = hitsWanted(asked) === FIRST_HITS && found.length === FIRST_HITS;
  return { hits, answered, hasMore, selected: Math.max(0, index), searchFailure: undefined };
}

/** A larger search may rank differently, and a new hit must not land among those that the user has passed. */
function extended(shown: SessionHit[], found: SessionHit[]): SessionHit[] {
  const added = found.filter((hit) => !shown.some((each) => isSameSession(each, hit)));
  return [...shown, ...added].slice(0, MAX_HITS);
}
