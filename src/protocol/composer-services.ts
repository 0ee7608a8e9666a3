/** What the composer needs of the machine that the user sits at. */
export interface ComposerServices {
  /** Earlier prompts, latest first, with those of this folder ahead of the rest. */
  loadPrompts(): Promise<string[]>;
  savePrompt(text: string): Promise<void>;
  /** The best matches first. A folder ends with a slash. */
  findPaths(workspace: string, query: string): Promise<string[]>;
  /** Opens the user's editor on `text`. The interface must be suspended first. */
  edit(text: string): Promise<string>;
  close(): Promise<void>;
}
