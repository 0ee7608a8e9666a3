import type { Image, Item } from './transcript.ts';

/** A view travels as one line, which has a limit. */
const MAX_VIEW_CHARACTERS = 21 * 2 ** 20;

/** Stands for an image in a message. The code comes from its bytes, so a label never means another image. */
export const IMAGE_LABEL = /\[Image: [^[\]\n]{1,48} #[\da-f]{4}\]/g;
/** With formats that no model takes, so that the user is told. */
export const IMAGE_FILE = /\.(?:png|jpe?g|gif|webp|heic|avif|bmp|tiff?)$/i;

/** The text, with a label for each image that has none in it, as may happen in a program's message. */
export function withImageLabels({ text, images = [] }: { text: string; images?: Image[] }): string {
  const unnamed = images.filter(({ label }) => !label || !text.includes(label));
  return [text, ...unnamed.map(({ label = '[Image]' }) => label)].join(' ');
}

/** An edit that deletes a label removes its image. */
export function imagesAfterEdit(images: readonly Image[], before: string, after: string): Image[] {
  return images.filter(({ label }) => !label || after.includes(label) || !before.includes(label));
}

/** For clients, who show only labels. */
export function withoutBytes(images: readonly Image[]): Image[] {
  return images.map((image) => ({ ...image, base64: '' }));
}

/** Only the user's latest images keep their bytes, so that a recalled prompt can be sent again. */
export function withLatestImages(items: readonly Item[]): Item[] {
  let left = MAX_VIEW_CHARACTERS;
  const trimmed = items.toReversed().map((item) => {
    if (item.type !== 'user' || !item.images) return item;
    const size = item.images.reduce((sum, { base64 }) => sum + base64.length, 0);
    left -= size;
    return left < 0 && size > 0 ? { ...item, images: withoutBytes(item.images) } : item;
  });
  return trimmed.toReversed();
}
