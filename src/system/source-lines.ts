import { existsSync, readFileSync } from 'node:fs';
import type { SourceMap } from 'node:module';

const CHUNK_FRAME = /(?<=\(|at (?:async )?)(\/.*?\/dist\/chunks\/[\w.-]+\.js):(\d+):(\d+)/g;

const maps = new Map<string, SourceMap | undefined>();

/**
 * A stack whose frames name source files and lines, not the bundle's chunks. Node's own source map support does not
 * reach the scripts that bin/loader.js compiles, and would read every map at the start.
 */
export function withSourceLines(stack: string): string {
  return stack.replace(CHUNK_FRAME, (frame, chunk: string, line: string, column: string) => {
    if (!maps.has(chunk)) maps.set(chunk, readMap(`${chunk}.map`));
    const entry = maps.get(chunk)?.findEntry(Number(line) - 1, Number(column) - 1);
    if (!entry || !('originalSource' in entry)) return frame;
    const file = entry.originalSource.replace(/^(\.\.\/)+/, '');
    return `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  });
}

/** An upgrade may have removed it while baton ran. */
function readMap(file: string): SourceMap | undefined {
  if (!existsSync(file)) return undefined;
  const { SourceMap } = process.getBuiltinModule('node:module');
  return new SourceMap(JSON.parse(readFileSync(file, 'utf8')));
}
