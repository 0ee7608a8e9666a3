import { readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { claudeHome, codexHome } from '../../config/agent-homes.ts';
import type { Paths } from '../../config/paths.ts';
import { isFolder } from '../../system/folder.ts';
import { readText } from '../../system/read-text.ts';

/** Where an instruction file may be. */
export interface InstructionFile {
  path: string;
  /** The user's own may import from anywhere. */
  owner: 'user' | 'project';
  /** For a file in `rules/`, the folder that its `paths` start from. */
  ruleBase?: string;
}

const MAX_RULE_DEPTH = 8;

/** Weakest first: Codex's, Claude Code's, then baton's own. */
export async function userFiles(
  paths: Paths,
  env: NodeJS.ProcessEnv,
  workspace: string,
): Promise<InstructionFile[]> {
  const claude = claudeHome({ env, paths });
  const owner = 'user';
  return [
    { owner, path: await agentsFile(codexHome({ env, paths })) },
    { owner, path: join(claude, 'CLAUDE.md') },
    ...(await ruleFiles(join(claude, 'rules'))).map((path): InstructionFile => ({
      owner,
      path,
      ruleBase: workspace,
    })),
    { owner, path: join(paths.configDir, 'AGENTS.md') },
    { owner, path: join(paths.configDir, 'CLAUDE.md') },
  ];
}

export async function folderFiles(folder: string): Promise<InstructionFile[]> {
  const owner = 'project';
  const rules = await ruleFiles(join(folder, '.claude/rules'));
  return [
    { owner, path: await agentsFile(folder) },
    { owner, path: join(folder, 'CLAUDE.md') },
    { owner, path: join(folder, '.claude/CLAUDE.md') },
    ...rules.map((path): InstructionFile => ({ owner, path, ruleBase: folder })),
    { owner, path: join(folder, 'CLAUDE.local.md') },
  ];
}

/** Claude Code looks above the repository, and Codex does not. */
export function outerFiles(folder: string): InstructionFile[] {
  return ['CLAUDE.md', 'CLAUDE.local.md'].map((name) => ({ owner: 'project', path: join(folder, name) }));
}

/** As in Codex, an override that has any text takes the place of the file beside it. */
async function agentsFile(folder: string): Promise<string> {
  const override = join(folder, 'AGENTS.override.md');
  const file = await readText(override, 1024).catch(() => undefined);
  return file?.text.trim() ? override : join(folder, 'AGENTS.md');
}

/** Shared rules are often linked in, so links are followed, to each folder once. */
async function ruleFiles(folder: string, depth = 0, visited = new Set<string>()): Promise<string[]> {
  const real = await realpath(folder).catch(() => undefined);
  if (!real || visited.has(real) || depth > MAX_RULE_DEPTH || visited.size > 200) return [];
  visited.add(real);
  const files: string[] = [];
  for (const name of (await readdir(folder).catch(() => [])).sort()) {
    const path = join(folder, name);
    if (name.endsWith('.md')) files.push(path);
    else if (await isFolder(path)) files.push(...(await ruleFiles(path, depth + 1, visited)));
  }
  return files;
}
