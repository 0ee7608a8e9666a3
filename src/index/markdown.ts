import { oneLine } from '../system/text.ts';
import type { Item, ToolCall } from '../protocol/transcript.ts';

export interface MarkdownSubject {
  agent: string;
  id: string;
  title: string;
  workspace: string;
  items: readonly Item[];
}

type Speaker = 'User' | 'Assistant';

export function conversationMarkdown(conversation: MarkdownSubject): string {
  let markdown = '';
  const writer = new MarkdownWriter(conversation, (text) => (markdown += text));
  for (const item of conversation.items) writer.add(item);
  writer.end();
  return markdown;
}

/** Any agent's conversation as a document, written as it streams: what was said, and one line for each thing done. */
export class MarkdownWriter {
  readonly #write: (text: string) => void;
  #speaker: Speaker | undefined;
  /** A call is shown by its result, which the index's copy and an interrupted turn lack. */
  #unanswered: ToolCall[] = [];

  constructor(
    { agent, id, title, workspace }: Omit<MarkdownSubject, 'items'>,
    write: (text: string) => void,
  ) {
    this.#write = write;
    const facts = [`${agent}:${id}`, workspace].filter(Boolean).join(' · ');
    write(`# ${oneLine(title, 200) || 'Untitled session'}\n\n${facts}\n`);
  }

  add(item: Item): void {
    if (item.type === 'tool') this.#unanswered = this.#unanswered.filter(({ id }) => id !== item.callId);
    else if (item.type !== 'info') this.end();
    this.#block(item.type === 'user' ? 'User' : 'Assistant', blockOf(item));
    if (item.type === 'assistant') this.#unanswered = item.calls;
  }

  end(): void {
    for (const { name, title } of this.#unanswered) this.#block('Assistant', `- **${name}** ${title}`);
    this.#unanswered = [];
  }

  #block(speaker: Speaker, block: string | undefined): void {
    if (!block) return;
    if (speaker !== this.#speaker) this.#write(`\n## ${speaker}\n`);
    this.#speaker = speaker;
    this.#write(`\n${block}\n`);
  }
}

function blockOf(item: Item): string | undefined {
  switch (item.type) {
    case 'user':
      return item.text.trim();
    case 'assistant':
      return item.repeat ? undefined : item.text.trim();
    case 'tool':
      return `- **${item.name}** ${item.title}${item.status === 'ok' ? '' : ` (${item.status})`}`;
    case 'notice':
      return quoted(`**${item.title}**\n\n${item.text}`);
    case 'summary':
      return quoted(`**Summary of the conversation so far**\n\n${item.text}`);
    case 'info':
      return undefined;
  }
}

function quoted(text: string): string {
  return text.trim().replace(/^/gm, '> ').replace(/^> $/gm, '>');
}
