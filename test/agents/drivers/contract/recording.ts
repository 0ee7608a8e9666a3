import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';

const STREAMS = join(import.meta.dirname, '../../../fixtures/streams');
const PROSE = /^(description|argumentHint|instructions|systemPrompt|summary)$/;
const CATALOGUES = /^(commands|slash_commands|availableCommands|skills|agents|models|authMethods)$/;
const UNREAD = /^(partial|messaging_socket_path)$/;
const LONGEST_TEXT = 400;

export const recordingOf = (agent: string, name: string) => join(STREAMS, agent, `${name}.jsonl`);

/** Keeps what the tap wrote, less this machine's names and the vendor's prose. */
export function keepRecording(tapped: string, target: string, root: string, modelUrl: string) {
  const lines = readFileSync(tapped, 'utf8')
    .replaceAll(root, () => '$ROOT')
    .replaceAll(root.slice(1), 'root')
    .replaceAll(root.replaceAll('/', '-'), '-root')
    .replaceAll(modelUrl, 'http://127.0.0.1')
    .replaceAll(JSON.stringify(hostname()), '"host"')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map((entry) => JSON.stringify(entry, entry.from === 'agent' ? withoutProse : undefined));
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, `${lines.join('\n')}\n`);
}

function withoutProse(this: { type?: string }, key: string, value: unknown) {
  // With each delta pi repeats the whole reply, which may be ahead of the delta.
  if (UNREAD.test(key) || (key === 'message' && this.type === 'message_update')) return undefined;
  if (Array.isArray(value) && CATALOGUES.test(key)) return [];
  // A description beside a prompt or a label is the scripted model's, for a sub-agent or in a question.
  if (typeof value !== 'string' || (key === 'description' && ('prompt' in this || 'label' in this)))
    return value;
  return PROSE.test(key) || value.length > LONGEST_TEXT ? '[vendor text removed]' : value;
}
