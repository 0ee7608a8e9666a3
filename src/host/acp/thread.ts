import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { AgentEvent, SessionView, Status } from '../../protocol/event.ts';
import type { Item, ItemOf, ToolCall } from '../../protocol/transcript.ts';
import { aside, fenced } from './markdown.ts';
import { describeCall, describeResult, type Folders, outputContent } from './tool-calls.ts';

const CHUNKS = { text: 'agent_message_chunk', reasoning: 'agent_thought_chunk' } as const;
type Channel = keyof typeof CHUNKS;
type Chunk = (typeof CHUNKS)[Channel] | 'user_message_chunk';

/** The conversation as an editor shows it. Updates can only add to it, so this remembers what has been sent. */
export class Thread {
  readonly #update: (update: SessionUpdate) => void;
  readonly #folders: () => Folders;
  readonly #shown = new Set<string>();
  /** The calls that have no result yet. */
  readonly #calls = new Map<string, { call: ToolCall; isShown: boolean }>();
  #streamed = { text: '', reasoning: '' };
  /** The kind of the latest update, if it was text. Editors join chunks of one kind into one message. */
  #lastChunk: Chunk | undefined;
  #wasParked = false;

  constructor(update: (update: SessionUpdate) => void, folders: () => Folders) {
    this.#update = update;
    this.#folders = folders;
  }

  apply(event: AgentEvent): void {
    switch (event.type) {
      case 'delta':
        return this.#stream(event.channel, event.text);
      case 'delta-reset':
        if (this.#streamed.text) this.say('That reply broke off, and starts again.');
        return this.#endReply();
      case 'run-end':
        return this.#endReply();
      case 'closed':
        return this.#breakOff();
      case 'item':
        return this.#show(event.item);
      case 'tool-start':
        return this.#start(event.call);
      case 'tool-progress':
        return this.#send({
          sessionUpdate: 'tool_call_update',
          toolCallId: event.callId,
          content: outputContent(event.tail),
        });
      case 'status':
        return this.#explain(event.status);
      case 'draft':
        return this.say(`Your message was:\n${event.text}`);
      case 'page':
        return this.say(
          [event.title, ...event.diffs.map((diff) => fenced(diff, 'diff'))].join('\n\n'),
          'markdown',
        );
    }
  }

  /** Sends whatever the editor lacks of a session that is under way. */
  catchUp({ items, reply, calls }: SessionView): void {
    for (const item of items) this.#show(item);
    this.#complete(reply);
    for (const { call } of calls) this.#start(call);
  }

  /** The editor has these items already, such as its own prompts. */
  skip(ids: string[]): void {
    for (const id of ids) this.#shown.add(id);
    this.#lastChunk = undefined;
  }

  say(text: string, format?: ItemOf<'info'>['format']): void {
    // With a blank line after it, or the rest of a reply that is streaming would join the quotation.
    this.#write('agent_message_chunk', `${aside(text, format)}\n\n`);
    this.#lastChunk = undefined;
  }

  #show(item: Item): void {
    if (this.#shown.has(item.id)) return;
    this.#shown.add(item.id);
    switch (item.type) {
      case 'user':
        this.#write('user_message_chunk', item.text);
        for (const { base64: data, mediaType: mimeType } of item.images ?? []) {
          if (data)
            this.#update({ sessionUpdate: 'user_message_chunk', content: { type: 'image', data, mimeType } });
        }
        return;
      case 'assistant':
        if (!item.repeat) this.#complete({ text: item.text, reasoning: item.reasoning ?? '' });
        for (const call of item.calls) this.#calls.set(call.id, { call, isShown: false });
        return this.#endReply();
      case 'tool':
        return this.#finish(item);
      case 'notice':
        return this.say(item.title);
      case 'summary':
        return this.say('Earlier messages were summarised to make room.');
      case 'info':
        return this.say(item.text, item.format);
    }
  }

  #start(call: ToolCall): void {
    if (this.#calls.get(call.id)?.isShown) return;
    this.#calls.set(call.id, { call, isShown: true });
    this.#send({ sessionUpdate: 'tool_call', ...describeCall(call, this.#folders()), status: 'in_progress' });
  }

  #finish(result: ItemOf<'tool'>): void {
    const { callId: id, name, title } = result;
    const { call = { id, name, title, args: {} }, isShown } = this.#calls.get(id) ?? {};
    this.#calls.delete(id);
    const described = describeResult(result, call, this.#folders());
    if (isShown) this.#send({ sessionUpdate: 'tool_call_update', ...described });
    else this.#send({ sessionUpdate: 'tool_call', ...described });
  }

  /** The calls keep their entries, for the results that the next host gives them. */
  #breakOff(): void {
    this.#endReply();
    for (const [toolCallId, { isShown }] of this.#calls) {
      if (isShown) this.#send({ sessionUpdate: 'tool_call_update', toolCallId, status: 'failed' });
    }
  }

  /** An editor has no status line, and a long wait would look like a hang. */
  #explain({ state, detail, retry }: Status): void {
    const isParked = state === 'parked';
    if (detail && (retry || (isParked && !this.#wasParked))) this.say(`Waiting: ${detail}`);
    this.#wasParked = isParked;
  }

  /** Sends the part of a reply that was not streamed. */
  #complete(reply: Record<Channel, string>): void {
    for (const channel of ['reasoning', 'text'] as const) {
      const sent = this.#streamed[channel];
      if (reply[channel].startsWith(sent)) this.#stream(channel, reply[channel].slice(sent.length));
    }
  }

  #stream(channel: Channel, text: string): void {
    if (text) this.#write(CHUNKS[channel], text, this.#streamed[channel] !== '');
    this.#streamed[channel] += text;
  }

  #endReply(): void {
    this.#streamed = { text: '', reasoning: '' };
  }

  #write(chunk: Chunk, text: string, continues = false): void {
    const gap = !continues && this.#lastChunk === chunk ? '\n\n' : '';
    this.#update({ sessionUpdate: chunk, content: { type: 'text', text: gap + text } });
    this.#lastChunk = chunk;
  }

  #send(update: SessionUpdate): void {
    if (update.sessionUpdate === 'tool_call') this.#lastChunk = undefined;
    this.#update(update);
  }
}
