/** The stand-ins run in plain Node, which cannot import the source's own splitter. */
export async function* splitLines(stream) {
  let rest = '';
  for await (const text of stream.setEncoding('utf8')) {
    const lines = (rest + text).split('\n');
    rest = lines.pop();
    yield* lines;
  }
}
