import type { AgentEvent, Status } from '../../protocol/event.ts';
import { clip, inert, oneLine } from '../../system/text.ts';
import type { Item } from '../../protocol/transcript.ts';

/** A server that is loading its model is retried every few seconds. The same wait is printed only this often. */
const REPEAT_WAIT_MS = 30_000;
const MAX_TITLE = 160;

/** Replies go to stdout, so that they can be piped. All else goes to stderr. */
export function progressPrinter(): (event: AgentEvent) => void {
  let told: Status['retry'];

  function statusLine({ detail, retry }: Status): string | undefined {
    const isPoll = retry && retry.attempts === undefined && retry.reason === told?.reason;
    if (isPoll && told && retry.at - told.at < REPEAT_WAIT_MS) return undefined;
    told = retry;
    return detail && `… ${detail}`;
  }

  return (event) => {
    if (event.type === 'reply') process.stdout.write(`${inert(event.text).trim()}\n`);
    const line =
      (event.type === 'item' && itemLine(event.item)) ||
      (event.type === 'status' && statusLine(event.status));
    if (line) process.stderr.write(`${inert(line)}\n`);
  };
}

function itemLine(item: Item): string | undefined {
  switch (item.type) {
    case 'assistant':
      return item.calls.length > 0 ? item.text.trim() : undefined;
    case 'tool':
      if (item.status === 'ok') return `✓ ${item.name} ${clip(item.title, MAX_TITLE)}`;
      return `✗ ${item.name} ${clip(item.title, MAX_TITLE)}: ${oneLine(item.output, 160)}`;
    case 'notice':
      return `• ${item.title}`;
    case 'info':
      return item.level === 'info' ? item.text : `baton: ${item.text}`;
    default:
      return undefined;
  }
}
