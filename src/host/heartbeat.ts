import type { Writable } from 'node:stream';

const BEAT_MS = 5000;
/** Counted in beats, not by the clock, so that a process which was suspended does not blame the other end. */
const MISSED_BEATS = 4;

export const SILENCE_SECONDS = (BEAT_MS * MISSED_BEATS) / 1000;

/**
 * Yields `input`, while it sends empty lines to `output` and listens for the other end's. A network that goes away
 * closes nothing, so silence is the only sign. Any byte counts, since one line can take long on a slow link.
 */
export async function* withHeartbeat(
  input: AsyncIterable<Buffer>,
  output: Writable,
  onSilence: () => void,
): AsyncGenerator<Buffer> {
  let missed = 0;
  const timer = setInterval(() => {
    if (++missed >= MISSED_BEATS) onSilence();
    else if (output.writable) output.write('\n');
  }, BEAT_MS).unref();
  try {
    for await (const chunk of input) {
      missed = 0;
      yield chunk;
    }
  } finally {
    clearInterval(timer);
  }
}
