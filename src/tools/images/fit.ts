import type { Image } from '../../protocol/transcript.ts';
import { WorkerCalls } from '../../system/worker-calls.ts';
import { imageTypeOf, MAX_IMAGE_BYTES, MAX_SIDE } from './format.ts';
import type { shrink } from './shrink.ts';

/** Decoding takes four bytes a pixel several times over, whatever the size of the file. */
const MAX_PIXELS = 120_000_000;

const thread = new WorkerCalls<{ shrink: typeof shrink }>({
  entry: 'image-worker',
  name: 'Resizing the image',
  workerData: undefined,
  // WebAssembly gives its memory back only when its thread ends.
  idle: { ms: 2000, isNeeded: () => false },
});

export interface FittedImage {
  image: Image;
  /** Tells the model of a new size, since it may reckon positions from what it sees. */
  note?: string;
}

/**
 * Makes an image small enough for every provider. One that fits, or cannot be decoded, keeps its bytes.
 * Gives nothing for what is no image, or is still over the limit of bytes.
 */
export async function fitImage(bytes: Buffer): Promise<FittedImage | undefined> {
  const { width = 0, height = 0, orientation = 1 } = imageTypeOf(bytes) ? await headerOf(bytes) : {};
  const isTooLarge = Math.max(width, height) > MAX_SIDE || bytes.length > MAX_IMAGE_BYTES;
  const isDecodable = width > 0 && width * height <= MAX_PIXELS;
  const shrunk =
    isTooLarge && isDecodable
      ? await thread.call('shrink', bytes, orientation).catch(() => undefined)
      : undefined;

  const sent = shrunk ? Buffer.from(shrunk.bytes) : bytes;
  const mediaType = imageTypeOf(sent);
  if (!mediaType || sent.length > MAX_IMAGE_BYTES) return undefined;
  return {
    image: { mediaType, base64: sent.toString('base64') },
    note:
      shrunk && shrunk.from !== shrunk.to ? `[Scaled down from ${shrunk.from} to ${shrunk.to}.]` : undefined,
  };
}

async function headerOf(bytes: Buffer): Promise<{ width?: number; height?: number; orientation?: number }> {
  const { imageMeta } = await import('image-meta');
  try {
    return imageMeta(bytes);
  } catch {
    return {};
  }
}
