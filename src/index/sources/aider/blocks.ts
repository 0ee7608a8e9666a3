// Aider's history is Markdown, and a reply goes into it unescaped. Headings and quotes are therefore ambiguous. What tells
// Aider's own apart is that they end in two spaces, and how many blank lines come before them.

export interface Block {
  /** A note is one of Aider's own messages. */
  type: 'user' | 'reply' | 'note';
  text: string;
}

const USER = /^####(?: |$)/;
const NOTE = /^>(?: |$)/;
const BREAK = '  ';
/** Notes that show a quote to be Aider's, even though a reply goes on after it. */
const AFTER_REPLY =
  /^> (?:Tokens: |Applied edit to |Commit \w+ |The LLM did not conform|.*\[(?:Yes|No|y|n)\]: )/;

/** Takes apart the text of one session, without its heading. */
export function blocksOf(session: string): Block[] {
  const lines = session.trimStart().split(/\r\n?|\n/);
  // An editor or a commit hook may have trimmed every line.
  const ending = lines.some((line) => line.endsWith(BREAK)) ? BREAK : '';
  const isUser = (at: number): boolean => USER.test(lines[at] ?? '') && Boolean(lines[at]?.endsWith(ending));
  const isBlank = (at: number): boolean => lines[at]?.trim() === '';
  const firstFrom = (start: number, isEnd: (at: number) => boolean): number => {
    let at = start;
    while (at < lines.length && !isEnd(at)) at++;
    return at;
  };

  /** A note of several lines has its mark only on the first, and may hold blank ones. */
  const endOfNotes = (start: number): number =>
    firstFrom(start + 1, (at) => isBlank(at) && Boolean(lines[at - 1]?.endsWith(ending)));

  function endsReply(at: number): boolean {
    if (!isBlank(at - 1)) return false;
    if (isUser(at)) return isBlank(at - 2);
    if (!NOTE.test(lines[at] ?? '')) return false;
    const end = firstFrom(at, (line) => isBlank(line) || isUser(line));
    if (!lines.slice(at, end).some((line) => line.endsWith(ending))) return false;
    const next = firstFrom(end, (line) => !isBlank(line));
    return (
      next === lines.length || isUser(next) || lines.slice(at, end).some((line) => AFTER_REPLY.test(line))
    );
  }

  const blocks: Block[] = [];
  for (let at = 0, end = 0; at < lines.length; at = firstFrom(end, (line) => !isBlank(line))) {
    if (isUser(at)) {
      end = firstFrom(at, (line) => !isUser(line));
      const typed = lines.slice(at, end).map((line) => line.replace(USER, '').trimEnd());
      blocks.push({ type: 'user', text: typed.join('\n').trim() });
    } else if (NOTE.test(lines[at] ?? '') && (!isBlank(at - 1) || endsReply(at))) {
      end = endOfNotes(at);
      const notes = lines
        .slice(at, end)
        .join('\n')
        .split(/^>(?: |$)/m);
      for (const text of notes.slice(1)) blocks.push({ type: 'note', text: text.trim() });
    } else {
      end = firstFrom(at + 1, endsReply);
      blocks.push({ type: 'reply', text: lines.slice(at, end).join('\n').trim() });
    }
  }
  return blocks;
}
