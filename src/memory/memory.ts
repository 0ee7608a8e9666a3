import { join } from 'node:path';
import { UserError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import { type NoteListing, MemoryFolder } from './folder.ts';
import { type MemoryPlace, projectMemoryFolder } from './location.ts';
import { type Note, type NoteScope, SCOPES } from './note.ts';

/** The project's notes and the user's own. Without a scope, a look-up tries them in that order. */
export class Memory {
  readonly folders: Record<NoteScope, MemoryFolder>;

  constructor(folders: Record<NoteScope, MemoryFolder>) {
    this.folders = folders;
  }

  async list(scope?: NoteScope): Promise<NoteListing> {
    const listings = await Promise.all(this.#within(scope).map((folder) => folder.list()));
    return {
      notes: listings.flatMap(({ notes }) => notes),
      problems: listings.flatMap(({ problems }) => problems),
    };
  }

  /** Rejects if there is no such note. */
  async find(name: string, scope?: NoteScope): Promise<Note> {
    for (const folder of this.#within(scope)) {
      const note = await folder.read(name);
      if (note) return note;
    }
    const where = scope ? ` in the ${scope} scope` : '';
    throw new UserError(
      `Memory "${oneLine(name)}" not found${where}. List the memories to see their file names.`,
    );
  }

  async delete(name: string, scope?: NoteScope): Promise<Note> {
    const note = await this.find(name, scope);
    await this.folders[note.scope].delete(note);
    return note;
  }

  #within(scope: NoteScope | undefined): MemoryFolder[] {
    return (scope ? [scope] : SCOPES).map((each) => this.folders[each]);
  }
}

/** Creates nothing until a note is saved. */
export async function openMemory(place: MemoryPlace): Promise<Memory> {
  const { dataDir } = place.paths;
  const lockFile = join(dataDir, 'locks', 'memory');
  return new Memory({
    project: new MemoryFolder('project', await projectMemoryFolder(place), lockFile),
    user: new MemoryFolder('user', join(dataDir, 'memory'), lockFile),
  });
}
