import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../protocol/errors.ts';
import { Tracker, type TrackerSetup } from './tracker.ts';

export type TrackerReply = { value: unknown } | { error: string };

let tracker: Tracker | undefined;

function answer(method: keyof Tracker, args: unknown[]): TrackerReply {
  try {
    tracker ??= new Tracker(workerData as TrackerSetup);
    return { value: Reflect.apply(tracker[method], tracker, args) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

parentPort?.on('message', ({ method, args }: { method: keyof Tracker; args: unknown[] }) => {
  parentPort?.postMessage(answer(method, args));
  if (method === 'close') parentPort?.close();
});
