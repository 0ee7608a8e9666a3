/** Models see and write only line feeds, whatever the file has. */
export function toLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** Each line with its line feed, which the last may lack. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** How the line at `offset` ends or, if it does not, how the file's first line does. */
export function lineEndAt(text: string, offset: number): string {
  const lineEnd = /\r\n?|\n/g;
  lineEnd.lastIndex = offset;
  // A search that fails resets lastIndex, so the second starts from the top.
  return (lineEnd.exec(text) ?? lineEnd.exec(text))?.[0] ?? '\n';
}

/** Maps rising offsets in `toLineFeeds(text)` to offsets in `text`. */
export function offsetMapper(text: string): (offset: number) => number {
  let pairs = 0;
  let nextPair = text.indexOf('\r\n');
  return (offset) => {
    while (nextPair !== -1 && nextPair < offset + pairs) {
      pairs++;
      nextPair = text.indexOf('\r\n', nextPair + 2);
    }
    return offset + pairs;
  };
}
