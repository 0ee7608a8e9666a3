import { fileURLToPath } from 'node:url';

const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^ \t\r\n'"\\])+/g;
const QUOTED = /'([^']*)'|"([^"]*)"|\\(.)/g;

/**
 * The ways to read a paste as paths: as one bare path, or as the words of a shell, which is how terminals write
 * dropped files. Only ASCII spaces part words, since macOS puts a narrow one in the names of screenshots.
 */
export function pathsIn(pasted: string): string[][] {
  const words = (pasted.match(WORD) ?? []).map((word) => word.replace(QUOTED, '$1$2$3'));
  return [[pasted.trim()], words].map((paths) => paths.map(fromUrl));
}

function fromUrl(path: string): string {
  try {
    return fileURLToPath(path);
  } catch {
    return path;
  }
}
