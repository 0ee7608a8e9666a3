import { homedir } from 'node:os';
import type { Feature } from '../../protocol/feature.ts';
import { editTool } from './edit.ts';
import { readTool } from './read.ts';
import { SeenFiles } from './seen-files.ts';
import { writeTool } from './write.ts';

/** `read`, `write` and `edit` for one session. `home` is what `~` stands for. */
export function fileFeature(home = homedir()): Feature {
  const scope = { seen: new SeenFiles(), home };
  const tools = [readTool(scope), writeTool(scope), editTool(scope)];
  return { tools: () => tools };
}
