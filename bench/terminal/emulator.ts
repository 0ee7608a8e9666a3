import xterm from '@xterm/headless';

export const COLUMNS = 120;
export const ROWS = 40;

const WINDOW_REPORTS: Record<number, string> = {
  14: `\x1b[4;${ROWS * 16};${COLUMNS * 8}t`,
  16: '\x1b[6;16;8t',
  18: `\x1b[8;${ROWS};${COLUMNS}t`,
};
const COLOUR_QUERIES = [4, 10, 11, 12, 13, 14, 15, 16, 17, 19];
const BACKGROUND = 11;

/** A screen that answers queries as a real terminal does, so that no agent waits for a reply. */
export class Emulator {
  /** How often the screen or the scrollback was erased whole. */
  clears = 0;
  readonly #terminal = new xterm.Terminal({
    cols: COLUMNS,
    rows: ROWS,
    allowProposedApi: true,
    logLevel: 'off',
  });
  readonly #arrivals: number[] = [];
  readonly #onChange: () => void;

  /** A change counts once its synchronized update has closed, and is timed by when its bytes arrived. */
  constructor(answer: (text: string) => void, onChange: (at: number) => void) {
    this.#onChange = () => onChange(this.#arrivals[0]!);
    this.#terminal.onData(answer);
    this.#onCsi({ prefix: '?', final: 'l' }, (mode) => mode === 2026 && this.#onChange());
    this.#onCsi({ final: 'J' }, (extent) => extent >= 2 && this.clears++);
    this.#onCsi({ prefix: '>', final: 'q' }, () => answer('\x1bP>|bench\x1b\\'));
    this.#onCsi({ final: 't' }, (report) => answer(WINDOW_REPORTS[report] ?? ''));
    for (const code of COLOUR_QUERIES) {
      const colour = code === BACKGROUND ? '0000/0000/0000' : 'cccc/cccc/cccc';
      this.#terminal.parser.registerOscHandler(code, (query) => {
        if (query.endsWith('?')) answer(`\x1b]${code};${query.slice(0, -1)}rgb:${colour}\x1b\\`);
        return true;
      });
    }
  }

  write(data: string): void {
    this.#arrivals.push(performance.now());
    this.#terminal.write(data, () => {
      if (!this.#terminal.modes.synchronizedOutputMode) this.#onChange();
      this.#arrivals.shift();
    });
  }

  text(): string {
    const buffer = this.#terminal.buffer.active;
    return Array.from({ length: ROWS }, (_, y) =>
      buffer.getLine(buffer.baseY + y)?.translateToString(true),
    ).join('\n');
  }

  #onCsi(id: { prefix?: string; final: string }, hear: (parameter: number) => unknown): void {
    this.#terminal.parser.registerCsiHandler(id, (parameters) => {
      for (const parameter of parameters) hear(Number(parameter));
      return false;
    });
  }
}
