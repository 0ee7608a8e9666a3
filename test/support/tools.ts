import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Feature } from '../../src/protocol/feature.ts';
import type { ToolContext } from '../../src/protocol/tool.ts';

/** A folder holding these files, removed when the test ends. */
export function createWorkspace(files: Record<string, string | Buffer> = {}) {
  const workspace = realpathSync(mkdtempSync(join(tmpdir(), 'baton-tools-')));
  onTestFinished(() => rmSync(workspace, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), content);
  }
  return workspace;
}

/** Calls a feature's tools by name, as the run loop does. */
export function toolsOf(feature: Feature, workspace: string) {
  function prepare(name: string, args: unknown) {
    const tool = feature.tools?.().find((each) => each.name === name);
    if (!tool) throw new Error(`${name} is not offered`);
    return tool.prepare(args, workspace);
  }
  const call = (name: string, args: unknown = {}, context: Partial<ToolContext> = {}) =>
    prepare(name, args).run({
      callId: 'call-1',
      workspace,
      signal: new AbortController().signal,
      backgrounded: new Promise(() => {}),
      progress() {},
      ...context,
    });
  return { prepare, call };
}

/** A zombie does not count: in a container, nobody may ever collect it. */
export function isRunning(pid: number) {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' });
  if (error) throw error;
  return /^[^Z]/.test(stdout.trim());
}
