import { FrameBuilder, type Frame } from './frame.ts';
import { BEGIN_FRAME, cursorUp, END_FRAME, ERASE_DOWN } from './ink/whole-frames.ts';
import { PANELS } from './layout.tsx';
import type { TuiStore } from './state.ts';

/**
 * Draws the live region until Ink has loaded, so that the first frame need not wait for it. Returns how to stop, and
 * that gives the text which erases the last frame.
 */
export function drawFirstFrames(store: TuiStore, stdout: NodeJS.WriteStream): () => string {
  const builder = new FrameBuilder(PANELS);
  let shown: Frame | undefined;
  let erase = '';

  function draw(): void {
    const frame = builder.frameOf(store.getState());
    if (frame === shown) return;
    const { rows, cursor: { x, y } = { x: 0, y: rows.length } } = (shown = frame);
    const text = rows.map((row) => `${row}\n`).join('');
    stdout.write(`${BEGIN_FRAME}${erase}${text}${cursorUp(rows.length - y)}\u001b[${x + 1}G${END_FRAME}`);
    erase = `${cursorUp(y)}\r${ERASE_DOWN}`;
  }

  draw();
  const unsubscribe = store.subscribe(draw);
  return () => {
    unsubscribe();
    return erase;
  };
}
