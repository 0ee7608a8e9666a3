import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { basename, isAbsolute } from 'node:path';
import { locatePaths } from '../../config/paths.ts';
import type { Attached, Unattached } from '../../protocol/composer-services.ts';
import { IMAGE_FILE, IMAGE_LABEL } from '../../protocol/images.ts';
import type { Image } from '../../protocol/transcript.ts';
import { messageOf, UsageError, UserError } from '../../system/errors.ts';
import { explainFileError, statFileOrFolder, locate, type LocatedPath } from '../../system/locate.ts';
import { mentionedPaths, replaceMentions } from '../../system/mention-syntax.ts';
import { oneLine } from '../../system/text.ts';
import { fitImage } from '../../tools/images/fit.ts';
import { imageTypeOf, MAX_IMAGE_FILE_BYTES } from '../../tools/images/format.ts';
import { checkImages } from '../../tools/images/limits.ts';
import { readClipboardImage } from './clipboard.ts';
import { pathsIn } from './pasted-paths.ts';

/** Enough for several full messages. Those attached longest ago are forgotten. */
const MAX_KEPT = 100;
const MAX_NAME = 40;

/**
 * The images that the user has attached, by label. A draft holds only labels, so whatever brings its text back,
 * be it undo, the history or a refusal, brings the images too.
 */
export class Attachments {
  readonly #env: NodeJS.ProcessEnv;
  readonly #folder: string;
  readonly #images = new Map<string, Image>();

  constructor(env: NodeJS.ProcessEnv, folder: string) {
    this.#env = env;
    this.#folder = folder;
  }

  /** The labels for the files of `--image`. */
  async fromFlags(paths: readonly string[]): Promise<string[]> {
    return this.#fromFiles(paths.map((path) => this.#locate(path))).catch((error: unknown) => {
      throw new UsageError(`--image: ${messageOf(error)}`);
    });
  }

  /** The labels for a paste, if it holds nothing but the paths of images. */
  async fromPaste(pasted: string, workspace?: string): Promise<string[]> {
    for (const paths of pathsIn(pasted)) {
      const places = paths.map((path) => this.#locate(path, workspace));
      const areFiles = await Promise.all(places.map(isFile));
      if (paths.every((path, at) => areFiles[at] && IMAGE_FILE.test(path))) return this.#fromFiles(places);
    }
    return [];
  }

  async fromClipboard(): Promise<string> {
    return this.#keep(await readClipboardImage(this.#env), 'clipboard');
  }

  /** Turns each `@shot.png` into a label, and finds the image for each label. */
  async resolve({ text, typed = text, workspace, isRemote, earlier = [] }: Unattached): Promise<Attached> {
    const labels = new Map<string, string>();
    for (const path of isRemote ? [] : mentionedPaths(typed)) {
      const place = this.#locate(path, workspace);
      if (IMAGE_FILE.test(path) && (await isFile(place))) labels.set(path, await this.#fromFile(place));
    }
    const labelled = replaceMentions(text, labels);
    const images = [...new Set(labelled.match(IMAGE_LABEL))].flatMap((label) => {
      const image = this.#images.get(label) ?? earlier.find((each) => each.label === label && each.base64);
      if (image || !typed.includes(label)) return image ?? [];
      throw new UserError(`${label} is no longer attached. Delete it, or attach it again.`);
    });
    checkImages(images);
    return { text: labelled, ...(images.length > 0 && { images }) };
  }

  #locate(path: string, workspace = this.#folder): LocatedPath {
    return locate(path, workspace, locatePaths(this.#env).home);
  }

  async #fromFiles(places: readonly LocatedPath[]): Promise<string[]> {
    const labels: string[] = [];
    // One at a time, since each may take 64 MB.
    for (const place of places) labels.push(await this.#fromFile(place));
    return labels;
  }

  async #fromFile(place: LocatedPath): Promise<string> {
    const { absolute, shown } = place;
    const stats = await statFileOrFolder(place);
    if (!stats) throw new UserError(`${shown} does not exist. Check the path.`);
    if (stats.isDirectory()) throw new UserError(`${shown} is a folder. Name an image in it.`);
    const name = isAbsolute(shown) || shown.length > MAX_NAME ? basename(shown) : shown;
    if (stats.size > MAX_IMAGE_FILE_BYTES)
      throw new UserError(`${name} is over 64 MB. Attach a smaller copy.`);
    const bytes = await readFile(absolute).catch((error: unknown) => {
      throw explainFileError(error, shown);
    });
    return this.#keep(bytes, name, absolute);
  }

  async #keep(bytes: Buffer, name: string, path?: string): Promise<string> {
    if (!imageTypeOf(bytes))
      throw new UserError(`${name} is not a PNG, JPEG, GIF or WebP image. Convert it to one.`);
    const fitted = await fitImage(bytes);
    if (!fitted) throw new UserError(`${name} is too large or damaged to resize. Attach a smaller copy.`);
    const code = createHash('sha256').update(bytes).digest('hex').slice(0, 4);
    const label = `[Image: ${oneLine(name.replace(/[[\]]/g, '_'), MAX_NAME)} #${code}]`;
    this.#images.delete(label);
    this.#images.set(label, { ...fitted.image, label, path });
    for (const old of [...this.#images.keys()].slice(0, -MAX_KEPT)) this.#images.delete(old);
    return label;
  }
}

/** A script's message. Only its own `words` can name an image: piped text may come from anyone. */
export async function messageWithImages(
  text: string,
  words: string,
  paths: readonly string[] = [],
): Promise<Attached> {
  const attachments = new Attachments(process.env, process.cwd());
  const labels = await attachments.fromFlags(paths);
  return attachments.resolve({
    text: [text, ...labels].filter(Boolean).join(' '),
    typed: words.replace(IMAGE_LABEL, ''),
  });
}

async function isFile(place: LocatedPath): Promise<boolean> {
  return (await statFileOrFolder(place).catch(() => undefined))?.isFile() ?? false;
}
