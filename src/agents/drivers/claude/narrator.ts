import { type Fields, fieldsOf, listOf, numberOf, stringOf, textsOf } from '../../../system/fields.ts';
import type { DriverListener } from '../../../protocol/driver.ts';
import { oneLine } from '../../../system/text.ts';
import type { OpenCalls } from '../open-calls.ts';
import { claudeToolUse } from './tools.ts';

/** Tells the listener what Claude says and does. Of its sub-agents, only the calls are told. */
export class ClaudeNarrator {
  readonly #listener: DriverListener;
  readonly #calls: OpenCalls;
  #session: string | undefined;
  #model: string | undefined;
  /** The message whose text has come as deltas. One that Claude makes up itself comes only whole. */
  #streamed: unknown;
  #stopReason: unknown;
  /** After `/compact`, Claude sends again the messages that it kept. */
  #isRepeating = false;

  constructor(listener: DriverListener, calls: OpenCalls) {
    this.#listener = listener;
    this.#calls = calls;
  }

  tell(event: Fields): void {
    const own = !event.parent_tool_use_id;
    const message = fieldsOf(event.message);
    if (event.type === 'system') this.#system(event);
    if (event.type === 'stream_event' && own) this.#stream(fieldsOf(event.event));
    // The result repeats an API error.
    if (event.type === 'assistant' && !this.#isRepeating)
      this.#assistant(message, own && !event.error, stringOf(event.parent_tool_use_id));
    if (event.type === 'user') this.#toolResults(message);
    if (event.type !== 'result') return;
    this.#isRepeating = false;
    this.#window(fieldsOf(event.modelUsage));
  }

  #system(event: Fields): void {
    if (event.subtype === 'init') this.#init(event);
    if (event.subtype === 'compact_boundary') this.#compacted(fieldsOf(event.compact_metadata));
    if (event.subtype === 'status') {
      this.#listener.waiting(event.status === 'compacting' ? 'compacting the conversation' : undefined);
    }
    if (event.subtype === 'api_retry') {
      const cause = oneLine(stringOf(event.error) ?? 'error').replaceAll('_', ' ');
      this.#listener.waiting(`${cause} · retry ${numberOf(event.attempt)} of ${numberOf(event.max_retries)}`);
    }
  }

  #compacted({ trigger, post_tokens: tokens }: Fields): void {
    this.#listener.usage({ contextTokens: numberOf(tokens) });
    if (trigger !== 'manual') return;
    this.#isRepeating = true;
    this.#say({ text: 'Compacted the conversation.' });
    this.#listener.messageEnd();
  }

  /** It comes with every turn, and `/clear` or `/model` may have changed either. */
  #init(event: Fields): void {
    const session = stringOf(event.session_id);
    const model = stringOf(event.model);
    if (session && session !== this.#session) this.#listener.session(session);
    if (model && model !== this.#model) this.#listener.model(model);
    this.#session = session;
    this.#model = model;
  }

  #stream(event: Fields): void {
    if (event.type === 'message_start') {
      this.#streamed = fieldsOf(event.message).id;
      this.#listener.waiting(undefined);
    }
    if (event.type === 'content_block_delta') this.#say(fieldsOf(event.delta));
    if (event.type === 'message_delta') this.#stopReason = fieldsOf(event.delta).stop_reason;
    // Claude asks for the rest of a reply that reached the output limit, and the pieces are one answer.
    if (event.type === 'message_stop' && this.#stopReason !== 'max_tokens') this.#listener.messageEnd();
  }

  #assistant(message: Fields, speaks: boolean, parent: string | undefined): void {
    const blocks = listOf(message.content);
    if (speaks && message.id !== this.#streamed) {
      for (const block of blocks) this.#say(block);
      this.#listener.messageEnd();
    }
    for (const { type, id, name, input } of blocks) {
      if (type !== 'tool_use' || typeof id !== 'string' || typeof name !== 'string') continue;
      this.#calls.start({ ...claudeToolUse(id, name, fieldsOf(input)), parent });
    }
  }

  #say(part: Fields): void {
    const reasoning = stringOf(part.thinking);
    const text = stringOf(part.text);
    if (reasoning) this.#listener.delta('reasoning', reasoning);
    if (text) this.#listener.delta('text', text);
  }

  #toolResults(message: Fields): void {
    for (const { tool_use_id: id, content, is_error: failed } of listOf(message.content)) {
      if (typeof id !== 'string') continue;
      const output = textsOf(content).join('\n');
      this.#calls.end(id, output.replace(/^<tool_use_error>|<\/tool_use_error>$/g, ''), failed === true);
    }
  }

  #window(byModel: Fields): void {
    const contextWindow = numberOf(fieldsOf(byModel[this.#model ?? '']).contextWindow);
    if (contextWindow) this.#listener.usage({ contextWindow });
  }
}
