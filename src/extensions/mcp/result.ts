import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import { oneLine, plural } from '../../system/text.ts';
import type { Image } from '../../protocol/transcript.ts';
import type { Outcome } from '../../tools/define-tool.ts';
import { fitImage } from '../../tools/images/fit.ts';

const MAX_IMAGES = 8;
const MAX_SUMMARY = 50;

/** What the model reads of a server's result, and a few words on it for the title. */
export async function outcomeOf(result: CallToolResult): Promise<Outcome & { summary: string }> {
  const { content, structuredContent, isError } = result;
  const images: Image[] = [];
  const texts: string[] = [];
  for (const block of content) {
    const isShown = block.type === 'image' && images.length < MAX_IMAGES;
    const fitted = isShown && (await fitImage(Buffer.from(block.data, 'base64')));
    if (fitted) images.push(fitted.image);
    const text = fitted ? fitted.note : textOf(block);
    if (text !== undefined) texts.push(text);
  }
  // The text may be the same data again, or only a remark about it.
  if (structuredContent && !texts.some(looksLikeJson)) texts.push(JSON.stringify(structuredContent));
  const text = texts.join('\n');
  const shown = images.length > 0 ? plural(images.length, 'image') : undefined;
  return {
    status: isError ? 'error' : 'ok',
    output: text || `[${shown ?? 'no output'}]`,
    images: shown ? images : undefined,
    summary: shown ?? summarise(text.trim(), isError),
  };
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource_link':
      return `${block.name}: ${block.uri}`;
    case 'resource':
      return 'text' in block.resource ? block.resource.text : `[binary data left out: ${block.resource.uri}]`;
    default:
      return `[${block.mimeType} left out: it cannot be shown, or is over the limit of size or number]`;
  }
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
