import type { Feature, SessionHost } from '../../protocol/feature.ts';
import type { Tool } from '../../protocol/tool.ts';
import { editTool } from './edit.ts';
import type { ModelView } from './distortion.ts';
import { readTool } from './read.ts';
import { SeenFiles } from './seen-files.ts';
import { writeTool } from './write.ts';

/** `read`, `write` and `edit` for one session. `home` is what `~` stands for. */
export function fileFeature(host: SessionHost, home: string, modelView: ModelView): Feature & { read: Tool } {
  const scope = { seen: new SeenFiles(host), modelView, home };
  const read = readTool(scope);
  const tools = [read, writeTool(scope), editTool(scope)];
  return { tools: () => tools, read };
}
