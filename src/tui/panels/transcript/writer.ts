import type { AgentEvent, SessionInfo } from '../../../protocol/event.ts';
import type { Item, ItemOf } from '../../../protocol/transcript.ts';
import { oneLine, plural } from '../../../system/text.ts';
import { infoInPieces, reasoningRow, renderItem } from '../../text/item.ts';
import { fit, INDENT, widthOf } from '../../text/layout.ts';
import { markdownInPieces, MarkdownStream, PIECE_LENGTH } from '../../text/markdown-stream.ts';
import { glyphs, theme } from '../../theme.ts';
import type { Opening } from './replay.ts';
import { WriteQueue } from './write-queue.ts';

/** A blank row separates neighbours of different kinds, so that a run of tool calls reads as one block. */
type RowGroup = 'user' | 'reply' | 'steps' | 'note';

const GROUPS: Record<Item['type'], RowGroup> = {
  user: 'user',
  assistant: 'reply',
  tool: 'steps',
  notice: 'steps',
  info: 'note',
  summary: 'note',
};

interface StreamingReply {
  stream: MarkdownStream;
  text: string;
  /** How much of the text has come since rows were last taken. */
  fresh: number;
  /** Whether any of its rows are in the scrollback, from where they cannot be taken back. */
  printed: boolean;
}

/** Turns events into finished rows, each exactly once, and the unfinished tail of the reply. */
export class TranscriptWriter {
  readonly #width: () => number;
  readonly #queue: WriteQueue;
  readonly #rows: string[] = [];
  #last: RowGroup | undefined;
  #reply: StreamingReply | undefined;
  #lastInfo = '';
  /** Whether the checklist's panel shows its updates. Some agents report them only as calls. */
  #hasChecklist = false;
  /** Whether reasoning has streamed ahead of the reply. */
  #hasReasoned = false;

  /** `onLateRows` is called when there are rows to take that had to wait for their colours or their turn. */
  constructor(width: () => number, onLateRows: () => void) {
    this.#width = width;
    this.#queue = new WriteQueue((event) => this.#write(event), onLateRows);
  }

  write(event: AgentEvent): void {
    this.#queue.push(event);
  }

  /** Yields between pieces of work, so that keys are read meanwhile. */
  *#write(event: AgentEvent): Generator<void> {
    switch (event.type) {
      case 'session':
        return yield* this.#openSession(event);
      case 'delta':
        if (event.channel === 'text') return yield* this.#extendReply(event.text);
        this.#hasReasoned = true;
        return;
      case 'delta-reset':
        return this.#abandonReply();
      case 'item':
        return yield* event.item.type === 'assistant'
          ? this.#completeReply(event.item)
          : this.#itemInPieces(event.item);
      case 'checklist':
        this.#hasChecklist = true;
        return;
      case 'rejected':
        return this.#info('error', `Not sent: ${event.reason}`);
      case 'run-end':
      case 'closed':
        this.#endReply();
        if (event.error && !this.#lastInfo.includes(event.error)) this.#info('error', event.error);
        return;
      default:
        return;
    }
  }

  /** Adds rows of the interface's own, such as help. */
  note(rows: string[]): void {
    this.#append('note', rows);
  }

  /** Keeps what has streamed so far, although no item will complete it. */
  finishReply(): void {
    this.#queue.drain();
    this.#endReply();
  }

  #endReply(): void {
    if (this.#reply) this.#printReply(this.#reply, this.#reply.stream.finish(this.#width()));
    this.#reply = undefined;
    this.#hasReasoned = false;
  }

  /** The rows finished since the last call, and the tail as it now stands. */
  take(): { rows: string[]; tail: string[] } {
    this.#queue.work();
    const reply = this.#reply;
    if (reply) this.#printFinished(reply);
    const tail = reply?.stream.tail(this.#width()) ?? [];
    const needsGap = tail.length > 0 && !reply?.printed && this.#last !== undefined;
    return { rows: this.#rows.splice(0), tail: needsGap ? ['', ...tail] : tail };
  }

  *#openSession({ info, items, earlier, forked, joined }: Opening): Generator<void> {
    this.#endReply();
    this.#hasChecklist = info.agent === 'baton';
    const isSwitch = this.#last !== undefined;
    if (items.length > 0) {
      const above = earlier > 0 ? ` · ${plural(earlier, 'earlier entry', 'earlier entries')} not shown` : '';
      this.note([
        dividerRow(
          `${forked ? 'Forked into' : joined ? 'Attached to' : 'Resumed'} ${oneLine(info.title, 40) || 'session'}${above}`,
          this.#width(),
        ),
      ]);
    } else {
      this.note(isSwitch ? [dividerRow('New session', this.#width())] : greetingRows(info, this.#width()));
    }
    for (const item of items) yield* this.#itemInPieces(item);
  }

  *#extendReply(text: string): Generator<void> {
    const reply = (this.#reply ??= { stream: new MarkdownStream(), text: '', fresh: 0, printed: false });
    reply.text += text;
    for (let at = 0; at < text.length; at += PIECE_LENGTH) {
      const piece = text.slice(at, at + PIECE_LENGTH);
      reply.stream.push(piece);
      reply.fresh += piece.length;
      if (reply.fresh < PIECE_LENGTH) continue;
      this.#printFinished(reply);
      yield;
    }
  }

  #printFinished(reply: StreamingReply): void {
    reply.fresh = 0;
    this.#printReply(reply, reply.stream.take(this.#width()));
  }

  *#completeReply(item: ItemOf<'assistant'>): Generator<void> {
    const reply = this.#reply;
    const streamed = reply?.text.trim() ?? '';
    const whole = item.text.trim();
    if (reply?.printed && whole.startsWith(streamed)) {
      const rest = whole.slice(reply.text.trimStart().length);
      yield* this.#extendReply(rest);
      return this.#endReply();
    }
    this.#abandonReply();
    yield* this.#itemInPieces(item);
  }

  #abandonReply(): void {
    if (this.#reply?.printed) this.#info('warning', 'The reply above was cut off and does not count.');
    this.#reply = undefined;
    this.#hasReasoned = false;
  }

  #printReply(reply: StreamingReply, rows: string[]): void {
    if (rows.length === 0) return;
    if (!reply.printed && this.#hasReasoned) this.#append('steps', [reasoningRow(this.#width())]);
    this.#append('reply', rows, reply.printed);
    reply.printed = true;
  }

  #info(level: ItemOf<'info'>['level'], text: string): void {
    this.#item({ type: 'info', id: '', at: 0, level, text });
  }

  *#itemInPieces(item: Item): Generator<void> {
    if (this.#hasChecklist && item.type === 'tool' && item.name === 'todo_write' && item.status === 'ok')
      return;
    const isReply = item.type === 'assistant' && !item.repeat;
    if (!(isReply || item.type === 'info') || item.text.length <= PIECE_LENGTH) return this.#item(item);
    const pieces =
      item.type === 'info' ? infoInPieces(item, this.#width()) : markdownInPieces(item.text, this.#width());
    this.#item(item, []);
    let continues = false;
    for (const rows of pieces) {
      this.#append(GROUPS[item.type], rows, continues);
      continues ||= rows.length > 0;
      yield;
    }
  }

  #item(item: Item, rows = renderItem(item, this.#width())): void {
    // The calls that a failure cut short come between its line and the end of its run.
    if (item.type !== 'tool') this.#lastInfo = item.type === 'info' ? item.text : '';
    if (item.type === 'assistant' && item.reasoning?.trim())
      this.#append('steps', [reasoningRow(this.#width())]);
    this.#append(GROUPS[item.type], rows);
  }

  #append(group: RowGroup, rows: string[], continues = group === 'steps'): void {
    if (rows.length === 0) return;
    const joined = this.#last === undefined || (continues && this.#last === group);
    if (!joined) this.#rows.push('');
    for (const row of rows) this.#rows.push(row);
    this.#last = group;
  }
}

/** What an empty session opens with. */
function greetingRows({ workspace }: SessionInfo, width: number): string[] {
  return [
    `${theme.bold('baton')} ${theme.dim(`${glyphs.separator} ${oneLine(workspace, width)}`)}`,
    theme.dim('Say what you want done. /help lists the keys and commands.'),
  ].map((row) => fit(INDENT + row, width));
}

/** Marks where a session begins in the scrollback. */
function dividerRow(label: string, width: number): string {
  const start = fit(`${glyphs.rule} ${label} `, width);
  return theme.dim(start + glyphs.rule.repeat(Math.max(0, width - widthOf(start))));
}
