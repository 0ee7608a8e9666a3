import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../../system/errors.ts';
import { readConfigText } from '../../config/config-file.ts';
import { writePrivateFile } from '../../system/private-file.ts';
import { findRepositoryRoot, foldersDownTo } from '../../system/repository.ts';

const NAME = '.mcp.json';

const fileSchema = z.looseObject({ mcpServers: z.record(z.string(), z.unknown()) });
type McpFile = z.infer<typeof fileSchema>;

/** The nearest `.mcp.json` up to the repository's root, or else where a new one belongs. */
export function findMcpFile(workspace: string): string {
  const root = findRepositoryRoot(workspace);
  const candidates = foldersDownTo(workspace, root).map((folder) => join(folder, NAME));
  return candidates.findLast((path) => existsSync(path)) ?? join(root ?? workspace, NAME);
}

export async function readMcpFile(path: string): Promise<McpFile> {
  const text = (await readConfigText(path))?.trim();
  if (!text || text === '{}') return { mcpServers: {} };
  const { data } = fileSchema.safeParse(parseJson(text, path));
  if (!data) throw new UsageError(`${path} must list its servers by name under "mcpServers".`);
  return data;
}

/** Keeps whatever else the file holds, which other agents may read. */
export async function editMcpFile(path: string, name: string, server: object | undefined): Promise<void> {
  const file = await readMcpFile(path);
  const mcpServers = { ...file.mcpServers, [name]: server };
  // A project's file is shared with others, and the user's own may hold keys.
  const keepMode = path.endsWith('/.mcp.json');
  await writePrivateFile(path, `${JSON.stringify({ ...file, mcpServers }, undefined, 2)}\n`, { keepMode });
}

function parseJson(text: string, path: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message may quote a key.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? `:${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new UsageError(
      `${path}${line} is not valid JSON. Check its quotes and commas, and remove comments.`,
    );
  }
}
