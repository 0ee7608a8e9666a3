/** `@path`, or `@"a path"`, at the start of a word, which leaves e-mail addresses alone. */
const MENTION = /(?<![^\s(])@(?:"([^"\n]{1,1000})"|([^\s"]{1,1000}))/g;
const UNFINISHED = /(?<![^\s(])@(?:"([^"\n]*)|([^\s"]*))$/;
const PUNCTUATION = /[.,;:!?)]+$/;
const REACH = 1000;

export function mentionOf(path: string): string {
  if (!/\s/.test(path)) return `@${path}`;
  // A folder's quote stays open, so that completion can go on inside it.
  return path.endsWith('/') ? `@"${path}` : `@"${path}"`;
}

/** The paths that `text` may name, without the punctuation of the sentence around them. */
export function mentionedPaths(text: string): string[] {
  const paths = Array.from(
    text.matchAll(MENTION),
    ([, quoted, bare = '']) => quoted ?? bare.replace(PUNCTUATION, ''),
  );
  return [...new Set(paths)].filter(Boolean);
}

/** Puts other words in place of the mentions of some paths. */
export function replaceMentions(text: string, byPath: ReadonlyMap<string, string>): string {
  return text.replace(MENTION, (mention, quoted?: string, bare: string = '') => {
    const path = quoted ?? bare.replace(PUNCTUATION, '');
    const words = byPath.get(path);
    return words === undefined ? mention : words + bare.slice(path.length);
  });
}

/** The mention that is being typed at `cursor`. */
export function mentionAt(text: string, cursor: number): { start: number; query: string } | undefined {
  const match = UNFINISHED.exec(text.slice(Math.max(0, cursor - REACH), cursor));
  return match ? { start: cursor - match[0].length, query: match[1] ?? match[2] ?? '' } : undefined;
}
