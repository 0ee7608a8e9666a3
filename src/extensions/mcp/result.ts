import { isUtf8 } from 'node:buffer';
import type { BlobResourceContents, CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import { oneLine, plural } from '../../system/text.ts';
import type { Image } from '../../protocol/transcript.ts';
import type { Outcome } from '../../tools/define-tool.ts';
import { fitImage } from '../../tools/images/fit.ts';

const MAX_IMAGES = 8;
const MAX_SUMMARY = 50;
/** Of a field's values, so that a vast result is not searched for each of them. */
const MAX_COMPARED = 200;
/** Shorter values may be in the text by chance. */
const TELLING_LENGTH = 20;

/** What the model reads of a server's result, and a few words on it for the title. */
export async function outcomeOf(result: CallToolResult): Promise<Outcome & { summary: string }> {
  const { content, structuredContent, isError } = result;
  const images: Image[] = [];
  const texts: string[] = [];
  for (const block of content) {
    const data = images.length < MAX_IMAGES ? imageIn(block) : undefined;
    const fitted = data !== undefined && (await fitImage(Buffer.from(data, 'base64')));
    if (fitted) images.push(fitted.image);
    const text = fitted ? fitted.note : textOf(block);
    if (text !== undefined) texts.push(text);
  }
  const data = structuredContent && !texts.some(looksLikeJson) && unsaid(structuredContent, content);
  if (data) texts.push(JSON.stringify(data));
  const text = texts.join('\n');
  const shown = images.length > 0 ? plural(images.length, 'image') : undefined;
  return {
    status: isError ? 'error' : 'ok',
    output: text || `[${shown ?? 'no output'}]`,
    images: shown ? images : undefined,
    summary: shown ?? summarise(text.trim(), isError),
  };
}

/** What the data adds to the content, which may say all of it, some of it, or be only a remark about it. */
function unsaid(data: Record<string, unknown>, content: ContentBlock[]): object | undefined {
  if (content.length === 0) return data;
  const said = valuesIn(content).join('\n');
  const fields = Object.entries(data).map(([name, value]) => {
    const values = valuesIn(value).slice(0, MAX_COMPARED);
    const isSaid = values.every((each) => said.includes(each));
    return { name, value, isSaid, isTelling: values.join('').length >= TELLING_LENGTH };
  });
  if (fields.every(({ isSaid }) => isSaid)) return undefined;
  const kept = fields.filter(({ isSaid, isTelling }) => !isSaid || !isTelling);
  return Object.fromEntries(kept.map(({ name, value }) => [name, value]));
}

function valuesIn(data: unknown): string[] {
  return typeof data === 'object' ? Object.values(data ?? {}).flatMap(valuesIn) : [String(data)];
}

export function textOf(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource_link':
      return `${block.name}: ${block.uri}`;
    case 'resource':
      return 'text' in block.resource ? block.resource.text : decoded(block.resource);
    default:
      return `[${block.mimeType} left out: it cannot be shown, or is over the limit of size or number]`;
  }
}

function imageIn(block: ContentBlock): string | undefined {
  if (block.type === 'image') return block.data;
  if (block.type !== 'resource' || !('blob' in block.resource)) return undefined;
  return block.resource.mimeType?.startsWith('image/') ? block.resource.blob : undefined;
}

/** Servers send text as a blob too. */
function decoded({ blob, uri }: BlobResourceContents): string {
  const bytes = Buffer.from(blob, 'base64');
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : `[binary data left out: ${uri}]`;
}

function summarise(text: string, failed = false): string {
  if (!text) return failed ? 'failed' : 'no output';
  const lines = text.split('\n');
  const [first = ''] = lines;
  if (/[{}]|^\[/.test(first)) return failed ? 'failed' : plural(lines.length, 'line');
  const quotable = failed || (lines.length === 1 && first.length <= MAX_SUMMARY);
  return quotable ? oneLine(first, MAX_SUMMARY) : plural(lines.length, 'line');
}

function looksLikeJson(text: string): boolean {
  return /^\s*(\{\s*"|\[\s*[{["\d])/.test(text);
}
