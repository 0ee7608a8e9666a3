import { constants } from 'node:os';
import type { Streams } from './screen.ts';

interface Handlers {
  exit(code: number): void;
  fail(error: unknown): void;
  isSuspended(): boolean;
}

/** Turns every way in which the process can be told to end into an orderly one. Returns how to stop. */
export function watchEndings({ stdin, stdout }: Streams, { exit, fail, isSuspended }: Handlers): () => void {
  const onSignal = (signal: NodeJS.Signals): void => exit(128 + constants.signals[signal]);
  const onKeySignal = (signal: NodeJS.Signals): void => (isSuspended() ? undefined : onSignal(signal));
  const onHangUp = (): void => onSignal('SIGHUP');
  const listeners: [NodeJS.EventEmitter, string, (signal: NodeJS.Signals) => void][] = [
    [process, 'SIGTERM', onSignal],
    [process, 'SIGHUP', onSignal],
    [process, 'SIGINT', onKeySignal],
    [process, 'SIGQUIT', onKeySignal],
    // Past a file size limit the write should fail, as on a full disk. Ink's exit hook would make it fatal.
    [process, 'SIGXFSZ', () => {}],
    [process, 'uncaughtException', fail],
    [process, 'unhandledRejection', fail],
    [stdin, 'end', onHangUp],
    [stdin, 'error', onHangUp],
    [stdout, 'error', onHangUp],
  ];
  for (const [emitter, name, listener] of listeners) emitter.on(name, listener);
  return () => {
    for (const [emitter, name, listener] of listeners) emitter.off(name, listener);
  };
}
