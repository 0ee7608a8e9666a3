export type Style = (text: string) => string;

function style(on: number, off: number): Style {
  const open = `\x1b[${on}m`;
  const close = `\x1b[${off}m`;
  // An inner style may end with the same code, which would end this one early.
  return (text) => text && open + text.replaceAll(close, close + open) + close;
}

// Node's own check honours NO_COLOR and FORCE_COLOR. Weight and slant are not colours, so they stay.
export const hasColours = process.stdout.isTTY && process.stdout.hasColors();

function colour(code: number): Style {
  return hasColours ? style(code, 39) : (text) => text;
}

/** Only the terminal's own palette, and never its black or white, so that any background works. */
export const theme = {
  accent: colour(36),
  success: colour(32),
  warning: colour(33),
  error: colour(31),
  bold: style(1, 22),
  dim: style(2, 22),
  italic: style(3, 23),
  underline: style(4, 24),
  inverse: style(7, 27),
  strikethrough: style(9, 29),
  /** What a search matched. */
  match: hasColours ? colour(33) : style(4, 24),
};

/** The parts of highlighted code. Blue is left out: it is hard to read on many dark backgrounds. */
export const syntax = {
  keyword: colour(35),
  string: colour(32),
  constant: colour(33),
  name: colour(36),
  removed: colour(31),
  comment: theme.dim,
};

/** Each is one cell wide. */
export const glyphs = {
  prompt: '›',
  ok: '✓',
  error: '✗',
  denied: '⊘',
  interrupted: '■',
  notice: '●',
  reasoning: '∴',
  warning: '!',
  bullet: '•',
  unchecked: '○',
  separator: '·',
  ellipsis: '…',
  gap: '⋮',
  wrapped: '↳',
  rule: '─',
  bar: '│',
  spinner: ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'],
} as const;
