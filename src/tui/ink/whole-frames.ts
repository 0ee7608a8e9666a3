export const BEGIN_FRAME = '\u001b[?2026h';
export const END_FRAME = '\u001b[?2026l';

/**
 * Erases from the start of a row to the end of the window. tmux takes a plain erase from the top-left corner for
 * `clear`, and saves the window to its scrollback first, so this one starts from the second column.
 */
export const ERASE_DOWN = '\u001b[2K\u001b[C\u001b[J\r';

/** A terminal takes a count of 0 for 1. */
export const cursorUp = (rows: number): string => (rows > 0 ? `\u001b[${rows}A` : '');

/**
 * The stream for Ink to draw on. Ink writes a frame in three to five pieces, and on a terminal each is a blocking
 * system call that wakes the emulator. This sends what lies between Ink's synchronized-update marks in one.
 * `first` goes out as part of the first frame.
 */
export function inWholeFrames(stdout: NodeJS.WriteStream, first = ''): NodeJS.WriteStream {
  let frame = first && BEGIN_FRAME + first;

  function write(piece: string, done?: () => void): boolean {
    const text = piece.replaceAll('\u001b[J', ERASE_DOWN);
    if (frame === '' && text !== BEGIN_FRAME) return stdout.write(text, done);
    frame += text;
    if (text !== END_FRAME) return true;
    const whole = frame;
    frame = '';
    return stdout.write(whole, done);
  }

  return new Proxy(stdout, {
    get(target, name) {
      const value: unknown = name === 'write' ? write : Reflect.get(target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}
