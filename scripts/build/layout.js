import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const DIST = join(ROOT, 'dist');
export const CHUNKS = join(DIST, 'chunks');
export const MANIFEST = join(DIST, 'manifest.json');
