import { oneLine } from '../protocol/text.ts';
import type { Item } from '../protocol/transcript.ts';

export interface Conversation {
  agent: string;
  id: string;
  title: string;
  workspace: string;
  items: readonly Item[];
}

type Speaker = 'User' | 'Assistant';

/** Any agent's conversation as a document: what was said, and one line for each thing done. */
export function conversationMarkdown({ agent, id, title, workspace, items }: Conversation): string {
  const blocks = [`# ${oneLine(title, 200) || 'Untitled session'}`, `${agent}:${id} · ${workspace}`];
  let speaker: Speaker | undefined;
  for (const item of items) {
    const block = blockOf(item);
    if (!block) continue;
    const next = item.type === 'user' ? 'User' : 'Assistant';
    if (next !== speaker) blocks.push(`## ${next}`);
    speaker = next;
    blocks.push(block);
  }
  return `${blocks.join('\n\n')}\n`;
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
