import { randomBytes } from 'node:crypto';
import { PhotonImage } from '@silvia-odwyer/photon-node';
import { expect, test } from 'vitest';
import { fileFeature } from '../../../src/tools/files/feature.ts';
import { fitImage } from '../../../src/tools/images/fit.ts';
import { MAX_IMAGE_BYTES } from '../../../src/tools/images/format.ts';
import { outcomeOf } from '../../../src/extensions/mcp/result.ts';
import { createHost } from '../../support/host.ts';
import { createWorkspace, toolsOf } from '../../support/tools.ts';

const white = (width, height) => Buffer.alloc(width * height * 4, 255);
const png = (width, height, pixels = white(width, height)) =>
  Buffer.from(new PhotonImage(pixels, width, height).get_bytes());
const decode = ({ base64 }) => PhotonImage.new_from_byteslice(Buffer.from(base64, 'base64'));
const sizeOf = (image) => [decode(image).get_width(), decode(image).get_height()];

test('read and MCP results scale a long image down, and say so', async () => {
  const file = png(100, 8000);
  const workspace = createWorkspace({ file });
  const results = [
    await toolsOf(
      fileFeature(createHost(), workspace, { context: async () => [], keys: () => [] }),
      workspace,
    ).call('read', { path: 'file' }),
    await outcomeOf({ content: [{ type: 'image', mimeType: 'image/png', data: file.toString('base64') }] }),
  ];
  for (const { images, output } of results) {
    expect(sizeOf(images[0])).toEqual([25, 2000]);
    expect(output).toContain('from 100×8000 to 25×2000');
  }
});

test('an image that fits, or cannot be decoded, keeps its bytes', async () => {
  for (const bytes of [png(2000, 1), png(9000, 9).subarray(0, 40)]) {
    expect(await fitImage(bytes)).toEqual({
      image: { mediaType: 'image/png', base64: bytes.toString('base64') },
    });
  }
  expect(sizeOf((await fitImage(png(9000, 1))).image)).toEqual([2000, 1]);
});

test('too many bytes become a JPEG, white where it was transparent', async () => {
  const { image } = await fitImage(png(1100, 1100, randomBytes(1100 * 1100 * 4).fill(0, 0, 1100 * 16 * 4)));
  expect(image.mediaType).toBe('image/jpeg');
  expect(Buffer.byteLength(image.base64, 'base64')).toBeLessThan(MAX_IMAGE_BYTES);
  expect(decode(image).get_raw_pixels()[0]).toBeGreaterThan(240);
});

test.each([
  [3, [2000, 40], 'bottom right'],
  [6, [40, 2000], 'top right'],
  [8, [40, 2000], 'bottom left'],
])('a photo with orientation %i is turned upright', async (orientation, size, corner) => {
  const pixels = white(4000, 80);
  for (let row = 0; row < 32; row++)
    pixels.fill(Buffer.from([0, 0, 0, 255]), row * 16_000, row * 16_000 + 128);
  const jpeg = new PhotonImage(pixels, 4000, 80).get_bytes_jpeg(90);
  const exif = `ffe100224578696600004d4d002a0000000800010112000300000001000${orientation}000000000000`;
  const tagged = Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif, 'hex'), jpeg.subarray(2)]);
  const { image } = await fitImage(tagged);
  expect(sizeOf(image)).toEqual(size);
  const [x, y] = [corner.includes('right') ? size[0] - 1 : 0, corner.includes('bottom') ? size[1] - 1 : 0];
  expect(decode(image).get_raw_pixels()[(y * size[0] + x) * 4]).toBeLessThan(50);
});
