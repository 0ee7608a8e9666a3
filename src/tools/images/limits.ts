import type { Image } from '../../protocol/transcript.ts';
import { UserError } from '../../system/errors.ts';
import { isImageType } from './format.ts';

const MAX_IMAGES = 20;
/** Once it is base64 this is 20 MB, the most that Gemini takes in a request. */
const MAX_MEGABYTES = 15;

/** Refuses what no provider would take in one message. */
export function checkImages(images: readonly Image[]): void {
  const megabytes = images.reduce((sum, { base64 }) => sum + base64.length * 0.75, 0) / 2 ** 20;
  if (images.length > MAX_IMAGES || megabytes > MAX_MEGABYTES) {
    throw new UserError(
      `A message takes ${MAX_IMAGES} images and ${MAX_MEGABYTES} MB at most. Send fewer at once.`,
    );
  }
  if (
    images.some(
      ({ mediaType, base64 }) => !isImageType(mediaType) || !base64 || /[^A-Za-z\d+/=]/.test(base64),
    )
  ) {
    throw new UserError('An image must be PNG, JPEG, GIF or WebP, in plain base64.');
  }
}
