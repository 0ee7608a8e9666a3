import { resolve } from 'node:path';
import type { SessionHost } from '../../protocol/feature.ts';
import type { TakeoverRequest } from '../../protocol/history.ts';
import type { Choice } from '../../protocol/question.ts';
import type { Obstacle, WayOn } from './obstacles.ts';

/** The change to the request that the user chose, or nothing if they gave up. */
export async function askWayOn(
  { message, ways }: Obstacle,
  host: SessionHost,
  signal?: AbortSignal,
): Promise<Partial<TakeoverRequest> | 'anyway' | undefined> {
  const here = host.info.workspace;
  const choices = [...ways.flatMap((way) => choicesFor(way, here)), { id: 'cancel', label: 'Cancel' }];
  const answer = await host.ask(
    { kind: 'choice', title: 'Go on another way?', body: message, choices },
    signal,
  );
  if (answer.type !== 'choice') return undefined;
  switch (answer.id) {
    case 'fork':
      return { fork: true };
    case 'baton':
      return { with: 'baton' };
    case 'here':
    case 'folder':
      return { workspace: resolve(here, answer.text?.trim() ?? '') };
    case 'anyway':
      return 'anyway';
    default:
      return undefined;
  }
}

function choicesFor(id: WayOn, here: string): Choice[] {
  switch (id) {
    case 'fork':
      return [{ id, label: 'Go on in a copy' }];
    case 'baton':
      return [{ id, label: 'Continue it in baton' }];
    case 'anyway':
      return [{ id, label: 'Resume it anyway', detail: 'both would write to it' }];
    case 'folder':
      return [
        { id: 'here', label: 'Go on here', detail: here },
        { id, label: 'Choose a folder', input: { initial: here } },
      ];
  }
}
