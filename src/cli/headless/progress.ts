import type { AgentEvent } from '../../protocol/event.ts';
import { inert, oneLine } from '../../protocol/text.ts';
import type { Item } from '../../protocol/transcript.ts';

/** Replies go to stdout, so that they can be piped. All else goes to stderr. */
export function printProgress(event: AgentEvent): void {
  if (event.type === 'reply') process.stdout.write(`${inert(event.text).trim()}\n`);
  const line = progressLine(event);
  if (line) process.stderr.write(`${inert(line)}\n`);
}

function progressLine(event: AgentEvent): string | undefined {
  if (event.type === 'item') return itemLine(event.item);
  if (event.type === 'status' && event.status.detail) return `… ${event.status.detail}`;
  return undefined;
}

function itemLine(item: Item): string | undefined {
  switch (item.type) {
    case 'assistant':
      return item.calls.length > 0 ? item.text.trim() : undefined;
    case 'tool':
      if (item.status === 'ok') return `✓ ${item.name} ${item.title}`;
      return `✗ ${item.name} ${item.title}: ${oneLine(item.output, 160)}`;
    case 'notice':
      return `• ${item.title}`;
    case 'info':
      return item.level === 'info' ? item.text : `baton: ${item.text}`;
    default:
      return undefined;
  }
}
