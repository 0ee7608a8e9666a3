import { fileCallOf } from '../../index/file-calls.ts';
import { estimateTokens } from '../../model/tokens.ts';
import { oneLine } from '../../system/text.ts';
import type { ToolCall } from '../../protocol/transcript.ts';

const MAX_REMEMBERED = 200;

/** The files that any agent's calls changed or read. */
export class TouchedFiles {
  readonly #changed = new Set<string>();
  readonly #read = new Set<string>();

  note(call: ToolCall): void {
    const { action, paths = [] } = fileCallOf(call) ?? {};
    const files = action === 'changed' ? this.#changed : this.#read;
    for (const value of paths) {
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
