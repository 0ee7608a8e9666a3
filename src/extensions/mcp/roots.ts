import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { isFolder } from '../../system/folder.ts';
import type { McpLaunch } from './load.ts';

/** Tells a server that asks where the workspace is. */
export async function offerRoots(client: Client, launch: McpLaunch, workspace: string): Promise<void> {
  if (!(launch.roots ?? !(await isGivenFolders(launch, workspace)))) return;
  const roots = [{ uri: pathToFileURL(workspace).href, name: basename(workspace) }];
  client.registerCapabilities({ roots: {} });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
}

/** The official filesystem server would drop the folders in its arguments, and serve the roots instead. */
async function isGivenFolders(launch: McpLaunch, workspace: string): Promise<boolean> {
  const last = 'command' in launch ? launch.args.at(-1) : undefined;
  if (!last) return false;
  return /^~(\/|$)/.test(last) || isFolder(resolve(workspace, last));
}
