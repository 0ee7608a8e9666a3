import { Keyboard } from '../input/keyboard.ts';
import { chordOf, type Key } from '../input/keys.ts';
import { sizeOf, type Streams } from '../screen.tsx';
import type { Store } from '../state/store.ts';
import { DETAILS_KEY } from '../text/item.ts';
import { Pager, type Pages } from './pager.ts';

/** The alternate screen, with no cursor, and the wheel sending arrow keys. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?1007h';
const LEAVE = '\x1b[?25h\x1b[?1049l';
const CLOSING_KEYS = ['esc', 'q', 'ctrl+c', DETAILS_KEY];

/** Shows pages on the alternate screen, which leaves the scrollback as it was, until the user or `signal` ends it. */
export function view(
  pages: Pages,
  store: Store,
  { stdin, stdout }: Streams,
  signal: AbortSignal,
): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const pager = new Pager(pages, sizeOf(stdout));
    const draw = (): void => {
      const alert = store.getState().dialogs.length > 0 ? 'A question is waiting · esc to see it' : undefined;
      stdout.write(
        pager
          .rows(alert)
          .map((row, at) => `\x1b[${at + 1}H\x1b[2K${row}`)
          .join(''),
      );
    };
    const resize = (): void => {
      pager.resize(sizeOf(stdout));
      draw();
    };
    const keyboard = new Keyboard(stdin, stdout, (key) => {
      for (const name of namesOf(key)) {
        if (CLOSING_KEYS.includes(name)) return close();
        pager.press(name);
      }
      draw();
    });
    const unsubscribe = store.subscribe((now, before) => now.dialogs !== before.dialogs && draw());
    function close(): void {
      unsubscribe();
      signal.removeEventListener('abort', close);
      stdout.off('resize', resize);
      keyboard.stop();
      stdout.write(LEAVE);
      resolve();
    }

    stdout.write(ENTER);
    keyboard.start();
    stdout.on('resize', resize);
    signal.addEventListener('abort', close);
    draw();
  });
}

function namesOf(key: Key): string[] {
  if (key.type === 'key') return [chordOf(key)];
  return key.type === 'text' ? Array.from(key.text) : [];
}
