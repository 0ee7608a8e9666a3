import type { Item } from '../../protocol/transcript.ts';
import { maskedTitle } from './bookmark.ts';
import type { StoreFile } from './files.ts';
import { type JsonLines, jsonLines } from './json-lines.ts';
import type { ReaderContext } from './reader.ts';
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
  /** The end offsets of lines to leave out, such as an abandoned branch, which only a whole read can tell. */
  skipped: number[];
  /** How many items had been read when it was recorded. */
  items: number;
  /** The position of the last thing that the user said. */
  lastRequest?: number;
}

/** Adds waypoints to a trail while `lines` are read. */
export class TrailRecorder<State> {
  readonly trail: Trail<State>;
  readonly lines: JsonLines;

  constructor(trail: Trail<State>, lines: JsonLines) {
    this.trail = trail;
    this.lines = lines;
  }

  /** Passes items on, and counts them. */
  counting(add: (item: Item) => void): (item: Item) => void {
    return (item) => {
      if (item.type === 'user') this.trail.lastRequest = this.trail.items;
      this.trail.items++;
      add(item);
    };
  }

  skipLine(): void {
    this.trail.skipped.push(this.lines.offset);
  }

  /** Adds a waypoint if one is due. `stateHere` gives nothing where reading cannot start, as in the middle of a reply. */
  endLine(stateHere: () => State | undefined): void {
    const { trail } = this;
    const { offset } = this.lines;
    const state = offset - lastOffset(trail) >= WAYPOINT_BYTES && stateHere();
    if (!state) return;
    trail.waypoints = [...trail.waypoints, { offset, items: trail.items, state }].slice(-MAX_WAYPOINTS);
    trail.skipped = stillNeeded(trail.skipped, trail);
  }
}

/** Reads the recorder's lines, starting in `state`. False if only a whole read gives the right result. */
type ReadOn<State> = (
  state: State,
  add: (item: Item) => void,
  recorder: TrailRecorder<State>,
  skipped: ReadonlySet<number>,
) => boolean;

/** Reads a file from the waypoints that an earlier read recorded. */
export class TrailReader<State> {
  readonly #file: StoreFile;
  readonly #context: ReaderContext;
  readonly #readOn: ReadOn<State>;

  constructor(file: StoreFile, context: ReaderContext, readOn: ReadOn<State>) {
    this.#file = file;
    this.#context = context;
    this.#readOn = readOn;
  }

  /** Reads to the end of the file, and returns the trail with any new waypoints. */
  readFrom(from: Waypoint<State>, known: Trail<State>, add: (item: Item) => void): Trail<State> | undefined {
    const trail = { ...known, items: from.items, skipped: [] };
    const recorder = new TrailRecorder(trail, jsonLines(this.#file, this.#context, from.offset));
    if (!this.#readOn(structuredClone(from.state), add, recorder, new Set(known.skipped))) return undefined;
    return { ...trail, skipped: stillNeeded(known.skipped, trail) };
  }

  /** Starts at the last waypoint, since a bookmark may fall inside a reply. With none, the file must be read whole. */
  extend(trail: Trail<State> | undefined): Trail<State> | undefined {
    const last = trail?.waypoints.at(-1);
    return trail && last && this.readFrom(last, trail, () => {});
  }
}

/** Whether the file has grown well past its last waypoint. */
export function needsWaypoints(file: StoreFile, trail?: Trail<unknown>): boolean {
  return file.size - lastOffset(trail) >= 2 * WAYPOINT_BYTES;
}

/** The last waypoint before `position`, which counts from the end if negative, and if possible before the last request. */
export function waypointBefore<State>(trail: Trail<State>, position: number): Waypoint<State> | undefined {
  const wanted = position < 0 ? trail.items + position : position;
  const earlier = trail.waypoints.filter(({ items }) => items <= wanted);
  return earlier.findLast(({ items }) => items <= (trail.lastRequest ?? 0)) ?? earlier.at(-1);
}

/** The open calls with their secrets masked, to be stored in a waypoint. Undefined during a reply. */
export function openCallsOf({ openCalls }: TranscriptBuilder): OpenCall[] | undefined {
  return openCalls?.map(({ id, name, title }) => ({ id, name, title: maskedTitle(title) ?? '' }));
}

function lastOffset(trail: Trail<unknown> | undefined): number {
  return trail?.waypoints.at(-1)?.offset ?? 0;
}

function stillNeeded(skipped: number[], { waypoints: [first] }: Trail<unknown>): number[] {
  return skipped.filter((end) => end > (first?.offset ?? 0));
}
