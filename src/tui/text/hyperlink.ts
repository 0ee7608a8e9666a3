export const LINK_START = '\x1b]8;;';
export const LINK_END = `${LINK_START}\x07`;

/** Terminals drop longer addresses, each in its own way. */
const LONGEST_ADDRESS = 2000;
const LINKING_PROGRAMS = /^(?:iTerm\.app|WezTerm|vscode|ghostty|tmux)$/;
const LINKING_TERMS = /kitty|alacritty|foot|ghostty|wezterm/;

let hasLinks = false;

/** Like colour, this is settled once for the terminal, so no renderer has to be told. */
export function detectLinks(env: NodeJS.ProcessEnv): void {
  hasLinks = showsLinks(env);
}

/** Only terminals known to take OSC 8, since some others print it. */
function showsLinks({
  TERM = '',
  TERM_PROGRAM = '',
  VTE_VERSION,
  WT_SESSION,
  STY,
}: NodeJS.ProcessEnv): boolean {
  if (STY) return false;
  return (
    LINKING_PROGRAMS.test(TERM_PROGRAM) ||
    LINKING_TERMS.test(TERM) ||
    Number(VTE_VERSION) >= 5002 ||
    Boolean(WT_SESSION)
  );
}

/** Makes `text` clickable if `address` is a web page. Other schemes start programs, and `user@` disguises a host. */
export function hyperlink(text: string, address: string): string {
  if (!hasLinks || !/^https?:\/\//i.test(address) || !URL.canParse(address)) return text;
  const { href, username, password } = new URL(address);
  return username || password || href.length > LONGEST_ADDRESS
    ? text
    : `${LINK_START}${href}\x07${text}${LINK_END}`;
}

/** Ends a link with each row and opens it again on the next, so that any row can be drawn alone. */
export function sealLinks(rows: string[]): string[] {
  let open = '';
  return rows.map((row) => {
    const whole = open + row;
    const at = whole.lastIndexOf(LINK_START);
    open = at === -1 || whole.startsWith(LINK_END, at) ? '' : whole.slice(at, whole.indexOf('\x07', at) + 1);
    return row && (open ? whole + LINK_END : whole);
  });
}
