import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { withImageLabels } from '../../protocol/images.ts';
import { MAX_MESSAGE_LENGTH } from '../../protocol/inbox.ts';
import type { Image } from '../../protocol/transcript.ts';
import { UsageError } from '../../system/errors.ts';
import { mentionOf } from '../../system/mention-syntax.ts';
import { tagged } from '../../system/text.ts';
import { fitImage } from '../../tools/images/fit.ts';
import { imageTypeOf } from '../../tools/images/format.ts';
import { checkImages } from '../../tools/images/limits.ts';

export interface Prompt {
  text: string;
  images?: Image[];
}

/** A linked file becomes an `@path`. An embedded one, which may be unsaved, follows the user's words whole. */
export async function readPrompt(blocks: ContentBlock[]): Promise<Prompt> {
  const words: string[] = [];
  const embedded: string[] = [];
  const images: Image[] = [];
  for (const block of blocks) {
    if (block.type === 'text') words.push(block.text);
    else if (block.type === 'image') images.push(await imageFrom(block.data));
    else if (block.type === 'resource_link') words.push(referenceTo(block.uri, mentionOf));
    else if (block.type === 'audio') throw new UsageError('baton cannot take audio. Send text or an image.');
    else if ('text' in block.resource) {
      const source = referenceTo(block.resource.uri);
      words.push(source);
      embedded.push(tagged('attachment', block.resource.text, { source }));
    } else if (block.resource.mimeType?.startsWith('image/'))
      images.push(await imageFrom(block.resource.blob));
    else words.push(referenceTo(block.resource.uri, mentionOf));
  }
  const typed = withImageLabels({ text: words.reduce(joinWords, ''), images }).trim();
  const text = [typed, ...embedded].join('\n\n');
  // The session checks both too, but a message far past them would not fit on the link to it.
  checkImages(images);
  if (text.length > MAX_MESSAGE_LENGTH)
    throw new UsageError(
      `The prompt is over ${MAX_MESSAGE_LENGTH.toLocaleString('en')} characters. Name a large file instead of attaching it.`,
    );
  return { text, ...(images.length > 0 && { images }) };
}

/** Editors split a sentence at each mention, and not all of them keep the spaces. */
function joinWords(before: string, after: string): string {
  return /\S/.test(before.slice(-1)) && /^\S/.test(after) ? `${before} ${after}` : before + after;
}

/** A file by its path, with any lines that were selected. Anything else by its URI. */
function referenceTo(uri: string, write = (path: string): string => path): string {
  try {
    const { hash } = new URL(uri);
    return write(fileURLToPath(uri).replace(/(?<=.)\/$/, '')) + (hash && ` (${hash.slice(1)})`);
  } catch {
    return uri;
  }
}

async function imageFrom(base64: string): Promise<Image> {
  const bytes = Buffer.from(base64, 'base64');
  if (!imageTypeOf(bytes))
    throw new UsageError('An image is not a PNG, JPEG, GIF or WebP. Convert it to one.');
  const fitted = await fitImage(bytes);
  if (!fitted) throw new UsageError('An image is too large or damaged to resize. Attach a smaller copy.');
  return fitted.image;
}
