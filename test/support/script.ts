import type { ModelRequest, Reply } from './model-server.ts';

/** A reply that makes one tool call. */
export const call = (name: string, args: unknown = {}): Reply => ({ calls: [{ name, args }] });

/** Answers each request with the next reply. Running out fails the request. */
export function inTurn(...replies: (Reply | string | ((request: ModelRequest) => Reply | Promise<Reply>))[]) {
  return (request: ModelRequest) => {
    const reply = replies.shift();
    if (reply === undefined) throw new Error(`no reply is left for: ${lastText(request)}`);
    if (typeof reply === 'function') return reply(request);
    return typeof reply === 'string' ? { text: reply } : reply;
  };
}

export const firstText = (request: ModelRequest) => request.messages[0]?.text ?? '';
export const lastText = (request: ModelRequest) => request.messages.at(-1)?.text ?? '';

export const occurrences = (text: string, part: string) => text.split(part).length - 1;
