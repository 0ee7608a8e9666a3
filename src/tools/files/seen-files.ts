import { realpath } from 'node:fs/promises';
import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import type { SessionHost, Slot } from '../../protocol/feature.ts';
import type { Item } from '../../protocol/transcript.ts';
import type { LocatedPath } from '../../system/locate.ts';
import { digestOf } from './disk.ts';
import { type Excerpt, firstUnseenLine, stillInContext, type FileView, viewSchema } from './views.ts';

/** The whole record is stored at each change, so what was seen longest ago is forgotten. */
const MAX_FILES = 2000;
const MAX_VIEWS = 500;

/**
 * What each file held when the model last read or wrote it, and which parts it was shown. Content is compared,
 * since times can lie.
 */
export class SeenFiles {
  readonly #storedDigests: Slot<[path: string, digest: string][]>;
  readonly #storedViews: Slot<FileView[]>;
  #loaded: { digests: Map<string, string>; views: FileView[] } | undefined;

  constructor(host: SessionHost) {
    this.#storedDigests = host.slot('seen-files', z.array(z.tuple([z.string(), z.string()])));
    this.#storedViews = host.slot('file-views', z.array(viewSchema));
  }

  get #seen(): { digests: Map<string, string>; views: FileView[] } {
    return (this.#loaded ??= {
      digests: new Map(this.#storedDigests.get()),
      views: this.#storedViews.get() ?? [],
    });
  }

  /** Without an excerpt it was an edit, after which the model knows as much of the file as it did before. */
  async record({ absolute }: LocatedPath, bytes: Buffer, excerpt?: Excerpt): Promise<void> {
    const path = await realpath(absolute);
    const version = digestOf(bytes);
    const seen = this.#seen;
    const changed = seen.digests.get(path) !== version;
    seen.digests.delete(path);
    seen.digests.set(path, version);
    if (excerpt) {
      const { text, ...lines } = excerpt;
      const view = { path, version, ...lines, length: text.length, digest: digestOf(text) };
      const kept = seen.views.filter((old) => old.path !== path || (!changed && old.digest !== view.digest));
      seen.views = [...kept, view].slice(-MAX_VIEWS);
    }
    try {
      // The views come first: stored alone, the new digest would vouch for views of the old content.
      if (excerpt) this.#storedViews.set(seen.views);
      if (changed) this.#storedDigests.set([...seen.digests].slice(-MAX_FILES));
    } catch {
      // The file has been written, and must not be reported otherwise. The next change stores the record.
    }
  }

  async refuseIfStale({ absolute, shown }: LocatedPath, bytes: Buffer): Promise<void> {
    const seen = this.#seen.digests.get(await realpath(absolute));
    if (seen !== undefined && seen !== digestOf(bytes)) {
      throw new UserError(`${shown} has changed since you read it. Read it again, then redo your change.`);
    }
  }

  /** Whether the model has seen a rendering of the file, such as a notebook's cells, and none of its own lines. */
  async isOnlyRendered({ absolute }: LocatedPath): Promise<boolean> {
    const views = await this.#viewsOf(absolute);
    return views.length > 0 && views.every(({ first, next }) => next === first);
  }

  async refuseUnlessWhole({ absolute, shown }: LocatedPath, context: readonly Item[]): Promise<void> {
    const views = await this.#viewsOf(absolute);
    if (views.length === 0) throw new UserError(`${shown} already exists. Read it before you replace it.`);
    const unseen = firstUnseenLine(stillInContext(views, context));
    if (unseen === undefined) return;
    const cause =
      unseen === firstUnseenLine(views)
        ? 'you have read only part of it, and the rest would be lost'
        : 'what you read of it is not in your context in full';
    throw new UserError(
      `${shown} was not replaced: ${cause}. Use edit to change part of it, or first read it from offset ${unseen} to the end.`,
    );
  }

  async #viewsOf(absolute: string): Promise<FileView[]> {
    const path = await realpath(absolute);
    return this.#seen.digests.has(path) ? this.#seen.views.filter((view) => view.path === path) : [];
  }
}
