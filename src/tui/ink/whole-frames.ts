const BEGIN_FRAME = '\u001b[?2026h';
const END_FRAME = '\u001b[?2026l';

/**
 * The stream for Ink to draw on. Ink writes a frame in three to five pieces, and on a terminal each is a blocking
 * system call that wakes the emulator. This sends what lies between Ink's synchronized-update marks in one.
 */
export function inWholeFrames(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  let frame = '';

  function write(text: string, done?: () => void): boolean {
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
