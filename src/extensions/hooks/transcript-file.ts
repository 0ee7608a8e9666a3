import { appendFile, readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { SessionInfo } from '../../protocol/event.ts';
import type { Item } from '../../protocol/transcript.ts';
import { writePrivateFile } from '../../system/private-file.ts';
import { toolUseOf } from './dialect.ts';

/** Hooks may leave work running that reads the file after the session has ended. */
const KEPT_MS = 24 * 60 * 60 * 1000;

/** The conversation in Claude Code's JSON lines, for `transcript_path`. Nothing is written until a hook runs. */
export class TranscriptFile {
  readonly path: string;
  readonly #session: Pick<SessionInfo, 'id' | 'workspace'>;
  readonly #items: () => Item[];
  /** Absent while the file has to be written whole. */
  #unwritten: Item[] | undefined;
  #lastId: string | null = null;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(dataDir: string, session: SessionInfo, items: () => Item[]) {
    this.path = join(dataDir, 'hook-transcripts', `${encodeURIComponent(session.id)}.jsonl`);
    this.#session = session;
    this.#items = items;
  }

  add(item: Item): void {
    this.#unwritten?.push(item);
  }

  update(): Promise<void> {
    const written = this.#writing.then(() => this.#write());
    this.#writing = written.catch(() => (this.#unwritten = undefined));
    return written;
  }

  async #write(): Promise<void> {
    if (this.#unwritten && (await stat(this.path).catch(() => undefined)))
      return appendFile(this.path, this.#linesOf(this.#unwritten.splice(0)), { mode: 0o600 });
    this.#unwritten = [];
    this.#lastId = null;
    await writePrivateFile(this.path, this.#linesOf(this.#items()));
    await removeOld(dirname(this.path));
  }

  #linesOf(items: Item[]): string {
    const { id: sessionId, workspace: cwd } = this.#session;
    let lines = '';
    for (const item of items) {
      const entry = entryOf(item);
      if (!entry) continue;
      const stamp = { uuid: item.id, timestamp: new Date(item.at).toISOString(), sessionId, cwd };
      lines += `${JSON.stringify({ parentUuid: this.#lastId, isSidechain: false, ...entry, ...stamp })}\n`;
      this.#lastId = item.id;
    }
    return lines;
  }
}

function entryOf(item: Item): object | undefined {
  const user = (content: unknown): object => ({ type: 'user', message: { role: 'user', content } });
  switch (item.type) {
    case 'user':
      return user(item.text);
    case 'notice':
      return { ...user(item.text), isMeta: true };
    case 'summary':
      return { ...user(item.text), isCompactSummary: true };
    case 'tool':
      return user([
        {
          type: 'tool_result',
          tool_use_id: item.callId,
          content: item.output,
          is_error: item.status !== 'ok',
        },
      ]);
    case 'assistant': {
      const content = [
        ...(item.text ? [{ type: 'text', text: item.text }] : []),
        ...item.calls.map(toolUseOf),
      ];
      return { type: 'assistant', message: { id: item.id, type: 'message', role: 'assistant', content } };
    }
    case 'info':
      return undefined;
  }
}

async function removeOld(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const stats = await stat(join(folder, name)).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > KEPT_MS) await rm(join(folder, name), { force: true });
  }
}
