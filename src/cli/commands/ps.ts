import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { locatePaths, type Paths } from '../../config/paths.ts';
import { listRemote } from '../../host/machines.ts';
import { byUrgency, listed, Registry } from '../../host/registry.ts';
import type { LiveSession } from '../../protocol/live.ts';
import { inertJson, oneLine } from '../../system/text.ts';
import { EXIT } from '../options.ts';
import { say } from '../stderr.ts';

/** How many ended sessions `--all` adds. */
const RECENT = 20;
const HEADING = ['ID', 'STATE', 'AGENT', 'TITLE', 'FOLDER', 'CHANGED', 'ACTIVITY'];
const TITLE_LENGTH = { narrow: 20, wide: 32 };

export async function ps(flags: { all?: boolean; json?: boolean }): Promise<number> {
  const { env, stdout, stderr } = process;
  const paths = locatePaths(env);
  const here = new Registry(paths).live().map(listed);
  const ended = flags.all ? await recentlyEnded(paths, here) : [];
  const remote = await listRemote(env, say);
  const sessions = [...here, ...remote, ...ended].toSorted(byUrgency);
  if (flags.json) stdout.write(`${inertJson(sessions)}\n`);
  else if (sessions.length > 0) stdout.write(await table(sessions, stdout.isTTY ? stdout.columns : Infinity));
  else stderr.write(`No session is live.${flags.all ? '' : ' `baton ps --all` adds recent ones.'}\n`);
  return EXIT.done;
}

async function recentlyEnded(paths: Paths, live: LiveSession[]): Promise<LiveSession[]> {
  if (!existsSync(paths.sessionsDb)) return [];
  const store = new (await import('../../store/store.ts')).Store(paths.sessionsDb);
  const cutOff = new Registry(paths).cutOff();
  try {
    return store
      .latest(RECENT + live.length)
      .filter(({ id }) => !live.some((each) => each.id === id))
      .slice(0, RECENT)
      .map((header) => ({
        ...header,
        state: 'ended',
        activity: cutOff.some(({ id }) => id === header.id) ? 'cut off' : '',
      }));
  } finally {
    store.close();
  }
}

async function table(sessions: LiveSession[], width: number): Promise<string> {
  const [{ fit }, { pad, widest }, { age }] = await Promise.all([
    import('../../tui/text/layout.ts'),
    import('../../tui/text/rows.ts'),
    import('../../tui/text/units.ts'),
  ]);
  const rows = sessions.map(
    ({ id, state, agent, title, workspace, worktree, machine, activity, updatedAt }) =>
      [
        [machine, id.slice(0, 8)].filter(Boolean).join(':'),
        state.replace('-', ' '),
        agent,
        oneLine(title, width < 100 ? TITLE_LENGTH.narrow : TITLE_LENGTH.wide) || '(new)',
        oneLine(basename(workspace) + (worktree ? ` (${worktree})` : ''), 24),
        age(Date.now() - updatedAt),
        activity,
      ].map((cell) => oneLine(cell, 200)),
  );
  const all = [HEADING, ...rows];
  const widths = HEADING.map((_, column) => widest(all.map((row) => row[column] ?? '')));
  const lines = all.map((row) => row.map((cell, column) => pad(cell, widths[column] ?? 0)).join('  '));
  return lines.map((line) => `${fit(line.trimEnd(), width)}\n`).join('');
}
