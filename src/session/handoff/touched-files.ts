import { estimateTokens } from '../../model/tokens.ts';
import { oneLine } from '../../system/text.ts';
import type { ToolCall } from '../../protocol/transcript.ts';

const PATH_ARGUMENTS = ['file_path', 'filePath', 'notebook_path', 'path', 'paths'];
const CHANGES = /edit|write|patch|replace/i;
const READS = /read|view/i;
const MAX_REMEMBERED = 200;

/** The files that any agent's file tools named. What a shell command touched cannot be known. */
export class TouchedFiles {
  readonly #changed = new Set<string>();
  readonly #read = new Set<string>();

  note({ name, args }: ToolCall): void {
    const files = CHANGES.test(name) ? this.#changed : READS.test(name) ? this.#read : undefined;
    if (!files) return;
    for (const value of PATH_ARGUMENTS.flatMap((key) => args[key])) {
      if (typeof value !== 'string' || value === '') continue;
      const path = oneLine(value, 300);
      // Moved to the end, so that the one forgotten is the one longest untouched.
      files.delete(path);
      files.add(path);
      const [oldest = ''] = files;
      if (files.size > MAX_REMEMBERED) files.delete(oldest);
    }
  }

  /** A line each, in about that many tokens: the edited ones first, and the latest first. */
  list(tokens: number): string {
    const onlyRead = [...this.#read].filter((path) => !this.#changed.has(path));
    const lines = [
      ...[...this.#changed].toReversed().map((path) => `edited ${path}`),
      ...onlyRead.toReversed().map((path) => `read ${path}`),
    ];
    let left = tokens;
    const fitting = lines.filter((line) => (left -= estimateTokens(`${line}\n`)) >= 0);
    return [...fitting, ...(fitting.length < lines.length ? ['and more'] : [])].join('\n');
  }
}
