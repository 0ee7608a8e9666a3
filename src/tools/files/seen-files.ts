import { createHash } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { UserError } from '../../protocol/errors.ts';
import type { Place } from '../paths.ts';

/** What each file held when the model last read or wrote it. Content is compared, since times can lie. */
export class SeenFiles {
  readonly #digests = new Map<string, string>();

  async record({ absolute }: Place, bytes: Buffer): Promise<void> {
    this.#digests.set(await realpath(absolute), digestOf(bytes));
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
