import type { Item } from '../../protocol/transcript.ts';
import { maskedTitle } from './bookmark.ts';
import type { JsonLines } from './json-lines.ts';
import type { OpenCall, TranscriptBuilder } from './transcript-builder.ts';

/** Reading this much takes a few hundredths of a second. */
export const WAYPOINT_BYTES = 2 * 1024 * 1024;
const MAX_WAYPOINTS = 16;

/** A place in a JSONL file from which reading on gives exactly what reading it whole would. */
export interface Waypoint<State> {
  offset: number;
  /** How many items lie before it. */
  items: number;
  state: State;
}

/** The last few waypoints of a large file. They are kept in its bookmark, so that its end can be read alone. */
export interface Trail<State> {
  waypoints: Waypoint<State>[];
  /** Where the lines end that were left out for reasons which only the whole file shows. */
  skipped: number[];
  /** How many items there were when the trail was laid. */
  items: number;
  /** The position of the last thing that the user said. */
  lastRequest?: number;
}

/** A trail to lay while `lines` are read. */
export interface Laying<State> {
  trail: Trail<State>;
  lines: JsonLines;
}

/** Passes items on, and counts them for the trail, if one is being laid. */
export function counting(add: (item: Item) => void, trail: Trail<unknown> | undefined): (item: Item) => void {
  if (!trail) return add;
  return (item) => {
    if (item.type === 'user') trail.lastRequest = trail.items;
    trail.items++;
    add(item);
  };
}

/** Fit to be stored in a waypoint. Nothing during a reply. */
export function openCallsOf({ openCalls }: TranscriptBuilder): OpenCall[] | undefined {
  return openCalls?.map(({ id, name, title }) => ({ id, name, title: maskedTitle(title) ?? '' }));
}

/** `stateHere` gives nothing where reading cannot start, as in the middle of a reply. */
export function extendTrail<State>(
  trail: Trail<State>,
  offset: number,
  stateHere: () => State | undefined,
): void {
  const state = offset - lastOffset(trail) >= WAYPOINT_BYTES && stateHere();
  if (!state) return;
  trail.waypoints = [...trail.waypoints, { offset, items: trail.items, state }].slice(-MAX_WAYPOINTS);
  const start = trail.waypoints[0]?.offset ?? 0;
  trail.skipped = trail.skipped.filter((end) => end > start);
}

export function lastOffset(trail: Trail<unknown> | undefined): number {
  return trail?.waypoints.at(-1)?.offset ?? 0;
}

/** The last waypoint before `position`, which counts from the end if negative, and if possible before the last request. */
export function waypointBefore<State>(trail: Trail<State>, position: number): Waypoint<State> | undefined {
  const wanted = position < 0 ? trail.items + position : position;
  const earlier = trail.waypoints.filter(({ items }) => items <= wanted);
  return earlier.findLast(({ items }) => items <= (trail.lastRequest ?? 0)) ?? earlier.at(-1);
}
