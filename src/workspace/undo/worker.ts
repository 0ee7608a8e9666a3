import { workerData } from 'node:worker_threads';
import { answerCalls } from '../../system/worker-calls.ts';
import { Tracker, type TrackerSetup } from './tracker.ts';

let tracker: Tracker | undefined;

answerCalls({
  methods: () => (tracker ??= new Tracker(workerData as TrackerSetup)),
  close: () => tracker?.close(),
});
