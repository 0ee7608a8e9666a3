import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';

const FIXTURES = fileURLToPath(new URL('../fixtures/agent-homes', import.meta.url));
const RECORDED_HOME = '/home/dev';

export interface SampleSession {
  agent: string;
  id: string;
  workspace: string;
  firstPrompt: string;
  userTurns: number;
  /** Occurs in this session only. */
  phrase: string;
}

/** Claude Code names a project's folder after its path. */
const claudeSlug = (path: string) => path.replace(/[^a-zA-Z0-9]/g, '-');

/** Copies the recorded histories into `home` as if they had been made there, and creates their workspaces. */
export function copySampleHistories(home: string): SampleSession[] {
  const readMoved = (file: string) => readFileSync(file, 'utf8').replaceAll(RECORDED_HOME, () => home);
  const recorded = join(FIXTURES, 'home');

  for (const name of readdirSync(recorded, { recursive: true, encoding: 'utf8' })) {
    const source = join(recorded, name);
    if (statSync(source).isDirectory()) continue;
    const target = join(home, name.replace(claudeSlug(RECORDED_HOME), claudeSlug(home)));
    mkdirSync(dirname(target), { recursive: true });
    if (name.endsWith('.db')) copyOpencodeDatabase(source, target, home);
    else writeFileSync(target, readMoved(source));
  }

  const sessions: SampleSession[] = JSON.parse(readMoved(join(FIXTURES, 'expected.json')));
  for (const { workspace } of sessions) mkdirSync(workspace, { recursive: true });
  return sessions;
}

function copyOpencodeDatabase(source: string, target: string, home: string) {
  copyFileSync(source, target);
  const db = new Sqlite(target);
  db.pragma('synchronous = OFF');
  const paths = { session: 'directory', project: 'worktree', message: 'data', part: 'data' };
  for (const [table, column] of Object.entries(paths)) {
    db.prepare(`UPDATE ${table} SET ${column} = replace(${column}, ?, ?)`).run(RECORDED_HOME, home);
  }
  db.close();
}
