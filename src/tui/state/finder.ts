import type { IndexProgress, IndexReport, SessionHit, SessionRef } from '../../protocol/history.ts';
import type { Item } from '../../protocol/transcript.ts';
import { type Draft, textOf } from '../input/draft.ts';

export interface Preview {
  hit: SessionHit;
  items: Item[];
  /** Rows away from where the preview opens, which is at the match. */
  scroll: number;
}

export interface FinderPanel {
  type: 'finder';
  query: Draft;
  agent: string | undefined;
  workspace: string | undefined;
  /** Absent until the first search has answered. */
  hits: SessionHit[] | undefined;
  /** The `searchKey` that the hits answer. */
  answered: string | undefined;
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

export function searchKey({ query, agent, workspace }: FinderPanel): string {
  return JSON.stringify([textOf(query), agent, workspace]);
}

export function selectedHit(panel: FinderPanel | undefined): SessionHit | undefined {
  return panel?.hits?.[panel.selected];
}

export function isSameSession(a: SessionRef | undefined, b: SessionRef | undefined): boolean {
  return a !== undefined && a.agent === b?.agent && a.id === b.id;
}

/** New results for the same search must not move the selection to another session. */
export function withHits(panel: FinderPanel, answered: string, hits: SessionHit[]): Partial<FinderPanel> {
  const kept = answered === panel.answered && panel.selected > 0 ? selectedHit(panel) : undefined;
  const index = hits.findIndex((hit) => isSameSession(hit, kept));
  return { hits, answered, selected: Math.max(0, index), searchFailure: undefined };
}
