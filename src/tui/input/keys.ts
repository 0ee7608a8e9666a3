export interface NamedKey {
  type: 'key';
  /**
   * enter, tab, esc, backspace, delete, up, down, left, right, home, end, pageup, pagedown,
   * or a lower-case character held with ctrl or alt.
   */
  name: string;
  ctrl: boolean;
  alt: boolean;
  shift: boolean;
}

/** `text` is printable, and holds several characters when they arrive together. */
export type Key = NamedKey | { type: 'text'; text: string } | { type: 'paste'; text: string };

/** A key as bindings spell it: `enter`, `ctrl+a`, `alt+shift+left`. */
export function chordOf(key: NamedKey): string {
  return `${key.ctrl ? 'ctrl+' : ''}${key.alt ? 'alt+' : ''}${key.shift ? 'shift+' : ''}${key.name}`;
}
