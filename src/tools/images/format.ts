/** The most that every provider accepts: 5 MB once it is base64. */
export const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024;
/** Of a file, before it is resized. */
export const MAX_IMAGE_FILE_BYTES = 64 * 1024 * 1024;
/** In pixels. Anthropic refuses more once a request holds over 20 images. */
export const MAX_SIDE = 2000;

/** Matched against the first bytes in hex. A provider rejects the whole request over a mislabelled image. */
const SIGNATURES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

export const isImageType = (mediaType: string): boolean => Object.hasOwn(SIGNATURES, mediaType);

export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 12);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}
