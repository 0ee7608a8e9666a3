import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const COMMON_WORDS = (
  'the to and of in is that for it with this file test error function should when not run fix build cache ' +
  'token retry'
).split(' ');
export const SYLLABLES =
  'ba co de fi gu ha jo ki lu me no pa qui ro su ta ve wo xe zi ment tion ler ing'.split(' ');

/** Seeded text whose words are about as unevenly frequent as those of a real language. */
export class Prose {
  #seed = 7;
  readonly #words = [
    ...COMMON_WORDS,
    ...Array.from({ length: 50_000 }, () =>
      Array.from({ length: 2 + this.#below(3) }, () => SYLLABLES[this.#below(SYLLABLES.length)]).join(''),
    ),
  ];

  text(length: number): string {
    const word = (): string | undefined => this.#words[Math.floor(this.#words.length ** this.#random()) - 1];
    return Array.from({ length }, word).join(' ');
  }

  anyWord(): string {
    return this.#words[this.#below(this.#words.length)] ?? '';
  }

  uuid(): string {
    return 'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => this.#below(16).toString(16));
  }

  #below(limit: number): number {
    return Math.floor(this.#random() * limit);
  }

  #random(): number {
    this.#seed = (Math.imul(this.#seed, 1664525) + 1013904223) >>> 0;
    return this.#seed / 2 ** 32;
  }
}

const USAGE = {
  input_tokens: 9,
  cache_read_input_tokens: 40_000,
  cache_creation_input_tokens: 900,
  output_tokens: 200,
};

export interface SessionSize {
  turns: number;
  /** Of each tool result. */
  outputWords: number;
}

/** About 100 kB, a fifth of it conversation. */
export const TYPICAL: SessionSize = { turns: 15, outputWords: 550 };
/** About 6 kB, which is still enough for the common words to be in most sessions. */
export const SHORT: SessionSize = { turns: 2, outputWords: 5 };

/** Claude Code sessions. Session N alone holds `needleNx`. */
export function writeHistory(home: string, count: number, size: SessionSize, prose: Prose): void {
  for (let n = 0; n < count; n++) {
    const sessionId = prose.uuid();
    const cwd = `/home/dev/projects/repo${n % 40}`;
    const lines: string[] = [];
    let parentUuid: string | null = null;
    const add = (type: string, content: unknown): void => {
      const uuid = prose.uuid();
      const timestamp = new Date(Date.UTC(2026, 0, 1) + n * 2.4e6 + lines.length * 2e4).toISOString();
      const facts = { parentUuid, isSidechain: false, cwd, sessionId, version: '2.1.0' };
      const reply = type === 'assistant' && { id: `msg_${uuid}`, model: 'claude-sonnet-4-5', usage: USAGE };
      lines.push(
        JSON.stringify({ ...facts, type, message: { role: type, content, ...reply }, uuid, timestamp }),
      );
      parentUuid = uuid;
    };
    for (let turn = 0; turn < size.turns; turn++) {
      const id = `toolu_${n}_${turn}`;
      add('user', prose.text(40) + (turn === size.turns >> 1 ? ` needle${n}x` : ''));
      const input = { file_path: `${cwd}/src/${prose.anyWord()}.ts` };
      add('assistant', [{ type: 'tool_use', id, name: 'Read', input }]);
      add('user', [{ type: 'tool_result', tool_use_id: id, content: prose.text(size.outputWords) }]);
      add('assistant', [{ type: 'text', text: prose.text(150) }]);
    }
    const folder = join(home, '.claude/projects', cwd.replaceAll('/', '-'));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${sessionId}.jsonl`), `${lines.join('\n')}\n`);
  }
}
