import { BarePasteDetector } from './bare-paste.ts';
import { KeyDecoder } from './decoder.ts';
import type { Key } from './keys.ts';

// Bracketed paste, the kitty keyboard protocol, and xterm's modifyOtherKeys, which is the one tmux knows.
const MODES_ON = '\x1b[?2004h\x1b[>5u\x1b[>4;2m';
const MODES_OFF = '\x1b[>4m\x1b[<u\x1b[?2004l';

type Input = NodeJS.ReadableStream & { setRawMode?(raw: boolean): unknown };
type Output = { write(text: string): unknown };

/** Owns the terminal's input between `start` and `stop`. Both may be called again and again. */
export class Keyboard {
  readonly #stdin: Input;
  readonly #stdout: Output;
  readonly #onKey: (key: Key) => void;
  #decoder: KeyDecoder | undefined;
  readonly #pastes = new BarePasteDetector();
  #flushTimer: NodeJS.Timeout | undefined;
  #typedAhead = false;

  constructor(stdin: Input, stdout: Output, onKey: (key: Key) => void) {
    this.#stdin = stdin;
    this.#stdout = stdout;
    this.#onKey = onKey;
  }

  start(): void {
    if (this.#decoder) return;
    this.#decoder = new KeyDecoder();
    this.#stdin.setRawMode?.(true);
    this.#stdout.write(MODES_ON);
    this.#stdin.on('data', this.#read);
    this.#stdin.resume();
    // Two immediates span one poll of the event loop, which reads all that was already waiting.
    this.#typedAhead = true;
    setImmediate(() => setImmediate(() => (this.#typedAhead = false)));
  }

  /** Node lets go of stdin on the next tick, so wait one `setImmediate` before starting a child on it. */
  stop(): void {
    if (!this.#decoder) return;
    this.#decoder = undefined;
    this.#pastes.flush();
    clearTimeout(this.#flushTimer);
    this.#stdin.off('data', this.#read);
    this.#stdin.pause();
    this.#stdout.write(MODES_OFF);
    this.#stdin.setRawMode?.(false);
  }

  readonly #read = (chunk: Buffer | string): void => {
    const decoder = this.#decoder;
    if (!decoder) return;
    clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
    const decoded = decoder.push(this.#typedAhead ? restoreEnter(chunk) : chunk);
    const keys = this.#pastes.push(decoded, performance.now());
    const wait = decoder.waitMs ?? this.#pastes.waitMs;
    if (wait !== undefined) this.#flushLater(decoder, wait);
    this.#deliver(keys);
  };

  #flushLater(decoder: KeyDecoder, wait: number): void {
    // After a stall, timers fire before waiting input is read: give that input its turn first.
    const timer = setTimeout(() => {
      setImmediate(() => {
        if (this.#flushTimer === timer && decoder === this.#decoder)
          this.#deliver([...this.#pastes.flush(), ...decoder.flush()]);
      });
    }, wait);
    this.#flushTimer = timer;
  }

  #deliver(keys: Key[]): void {
    for (const key of keys) if (this.#decoder) this.#onKey(key);
  }
}

/** Before raw mode the terminal driver turns Enter into a line feed, which would otherwise mean Ctrl+J. */
function restoreEnter(chunk: Buffer | string): Buffer {
  return Buffer.from(Buffer.from(chunk).map((byte) => (byte === 0x0a ? 0x0d : byte)));
}
