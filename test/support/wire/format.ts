import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Message {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  /** Names of the tools that an assistant message called. */
  calls: string[];
}

/** What a request says, whichever API carried it. */
export interface Conversation {
  system: string;
  tools: string[];
  messages: Message[];
}

export interface Answer {
  text: string;
  reasoning: string;
  /** `args` given as a string is sent as it is, so that a test can send broken JSON. */
  calls: { name: string; args: unknown; namespace?: string }[];
  inputTokens: number;
  /** Characters per streamed piece, and the pause before each. */
  chunk: number;
  chunkMs: number;
}

export type Send = (data: unknown, event?: string) => void;

export interface WireFormat {
  path: RegExp;
  read(body): Conversation;
  /** Streams through `send` and returns the whole reply, for clients that asked for no stream. */
  write(answer: Answer, send: Send, model: string): Promise<unknown>;
}

export const OUTPUT_TOKENS = 20;

export const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

export const argumentsJson = (args: unknown) => (typeof args === 'string' ? args : JSON.stringify(args));

export function textOf(content): string {
  if (typeof content === 'string') return content;
  if (Array.isArray(content)) return content.map((part) => part.text ?? '').join('\n');
  return content ? JSON.stringify(content) : '';
}

export async function* pieces(text: string, { chunk, chunkMs }: Answer) {
  const characters = [...text];
  for (let start = 0; start < characters.length; start += chunk) {
    if (chunkMs) await sleep(chunkMs);
    yield characters.slice(start, start + chunk).join('');
  }
}
