import { createHash } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { z } from 'zod';
import { UserError } from '../../protocol/errors.ts';
import type { SessionHost, Slot } from '../../protocol/feature.ts';
import type { Place } from '../paths.ts';

/** The whole record is stored at each change, so the files seen longest ago are forgotten. */
const MAX_FILES = 2000;

/** What each file held when the model last read or wrote it. Content is compared, since times can lie. */
export class SeenFiles {
  readonly #stored: Slot<[path: string, digest: string][]>;
  #loaded: Map<string, string> | undefined;

  constructor(host: SessionHost) {
    this.#stored = host.slot('seen-files', z.array(z.tuple([z.string(), z.string()])));
  }

  get #digests(): Map<string, string> {
    return (this.#loaded ??= new Map(this.#stored.get()));
  }

  async record({ absolute }: Place, bytes: Buffer): Promise<void> {
    const path = await realpath(absolute);
    const digest = digestOf(bytes);
    if (this.#digests.get(path) === digest) return;
    this.#digests.delete(path);
    this.#digests.set(path, digest);
    try {
      this.#stored.set([...this.#digests].slice(-MAX_FILES));
    } catch {
      // The file has been written, and must not be reported otherwise. The next change stores the record.
    }
  }

  async has({ absolute }: Place): Promise<boolean> {
    return this.#digests.has(await realpath(absolute));
  }

  async refuseIfStale({ absolute, shown }: Place, bytes: Buffer): Promise<void> {
    const seen = this.#digests.get(await realpath(absolute));
    if (seen !== undefined && seen !== digestOf(bytes)) {
      throw new UserError(`${shown} has changed since you read it. Read it again, then redo your change.`);
    }
  }
}

function digestOf(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('base64');
}
