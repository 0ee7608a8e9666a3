import type { Image } from './transcript.ts';

/** A message that may name images, by label or as `@shot.png`. */
export interface Unattached {
  text: string;
  /** The part of it that the user has seen. Only this can name a file. */
  typed?: string;
  workspace?: string;
  /** Its paths name the files of another machine. */
  isRemote?: boolean;
  /** The conversation's images, which a recalled prompt may name. */
  earlier?: Image[];
}

export interface Attached {
  text: string;
  images?: Image[];
}

/** What the composer needs of the machine that the user sits at. */
export interface ComposerServices {
  /** Earlier prompts, latest first, with those of this folder ahead of the rest. */
  loadPrompts(): Promise<string[]>;
  savePrompt(text: string): Promise<void>;
  /** The best matches first. A folder ends with a slash. */
  findPaths(workspace: string, query: string): Promise<string[]>;
  /** Opens the user's editor on `text`. The interface must be suspended first. */
  edit(text: string): Promise<string>;
  /** Reads the images that a paste is the paths of, and gives their labels. None for any other paste. */
  attachPasted(pasted: string, workspace: string | undefined): Promise<string[]>;
  /** Gives the image's label. */
  attachClipboard(): Promise<string>;
  withImages(message: Unattached): Promise<Attached>;
  close(): Promise<void>;
}
