import { PhotonImage, resize, SamplingFilter } from '@silvia-odwyer/photon-node';
import { imageTypeOf, MAX_IMAGE_BYTES, MAX_SIDE } from './format.ts';

const JPEG_QUALITY = 85;

interface Shrunk {
  bytes: Uint8Array;
  /** The sizes before and after, as `800×600`. */
  from: string;
  to: string;
}

/** Encodes an image again within the limits. `orientation` is EXIF's, which the new file does not carry. */
export function shrink(file: Uint8Array, orientation: number): Shrunk {
  const isPhoto = imageTypeOf(Buffer.from(file.subarray(0, 12))) === 'image/jpeg';
  // Photon's images live outside the garbage collector's sight.
  const made: PhotonImage[] = [];
  const held = (image: PhotonImage): PhotonImage => (made.push(image), image);
  try {
    const original = held(PhotonImage.new_from_byteslice(file));
    const [width, height] = [original.get_width(), original.get_height()];
    const from = (isSideways(orientation) ? [height, width] : [width, height]).join('×');
    for (let scale = Math.min(1, MAX_SIDE / Math.max(width, height)); ; scale *= 0.75) {
      const scaled = (side: number): number => Math.max(1, Math.round(side * scale));
      const small = held(resize(original, scaled(width), scaled(height), SamplingFilter.CatmullRom));
      const image = orientation > 1 ? held(upright(small, orientation)) : small;
      const to = `${image.get_width()}×${image.get_height()}`;
      // PNG keeps the text of a screenshot sharp.
      const png = isPhoto ? undefined : image.get_bytes();
      const bytes =
        png && png.length <= MAX_IMAGE_BYTES ? png : held(onWhite(image)).get_bytes_jpeg(JPEG_QUALITY);
      if (bytes.length <= MAX_IMAGE_BYTES) return { bytes, from, to };
    }
  } finally {
    for (const image of made) image.free();
  }
}

const isSideways = (orientation: number): boolean => orientation >= 5;

/** Each of EXIF's orientations is some of these: mirrored left to right, mirrored top to bottom, axes swapped. */
function upright(image: PhotonImage, orientation: number): PhotonImage {
  const [width, height] = [image.get_width(), image.get_height()];
  const mirrorsX = [2, 3, 7, 8].includes(orientation);
  const mirrorsY = [3, 4, 6, 7].includes(orientation);
  const swaps = isSideways(orientation);
  const pixels = new Uint32Array(image.get_raw_pixels().buffer);
  const turned = new Uint32Array(pixels.length);
  pixels.forEach((pixel, at) => {
    const [column, row] = [at % width, Math.floor(at / width)];
    const x = mirrorsX ? width - 1 - column : column;
    const y = mirrorsY ? height - 1 - row : row;
    turned[swaps ? x * height + y : y * width + x] = pixel;
  });
  return new PhotonImage(new Uint8Array(turned.buffer), swaps ? height : width, swaps ? width : height);
}

/** JPEG has no transparency, and what is transparent is usually stored as black. */
function onWhite(image: PhotonImage): PhotonImage {
  const pixels = image.get_raw_pixels();
  const flat = pixels.map((value, at) =>
    at % 4 === 3 ? 255 : 255 - ((255 - value) * (pixels[at | 3] ?? 255)) / 255,
  );
  return new PhotonImage(flat, image.get_width(), image.get_height());
}
