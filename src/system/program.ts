import { fileURLToPath } from 'node:url';

// The bundle's chunks sit in dist/chunks, as deep as this file does, so one relative path serves both.
const packageFile = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** A file that `new Worker()` or Node can start. */
export function entryPath(
  entry: 'worker' | 'undo-worker' | 'paths-worker' | 'image-worker' | 'relay' | 'sandbox-keeper',
): string {
  return packageFile(`bin/${entry}.js`);
}

/** How to start another baton: this Node and this installation, whatever is on PATH. */
export function selfCommand(): { command: string; args: string[] } {
  return { command: process.execPath, args: [packageFile('bin/baton.js')] };
}
