import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { Tracker } from '../../../src/workspace/undo/tracker.ts';
import { createSandbox } from '../../support/sandbox.ts';

export const TURN = { id: 'turn', label: 'turn' };

/** A workspace, and trackers on it. One that is opened after another stands for baton after a kill. */
export function createWorkspace() {
  const sandbox = createSandbox();
  const { workspace, root, env } = sandbox;
  const dataDir = `${root}/data`;
  const shell = (command) =>
    execFileSync('bash', ['-ec', command], { cwd: workspace, env, encoding: 'latin1' });
  function open(folder = workspace) {
    const stop = new Int32Array(1);
    const tracker = new Tracker({ session: 'session', workspace: folder, home: root, dataDir, env, stop });
    onTestFinished(() => tracker.close());
    return tracker;
  }
  const tree = () =>
    shell(`find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | LC_ALL=C sort`);
  return { sandbox, dataDir, shell, open, tree };
}

/** Says yes to every question. */
export function revertAll(tracker, direction = 'undo') {
  const names = tracker.plan(direction).conflicts.map(({ name }) => name);
  for (const { path, version } of tracker.beginRevert(direction, names))
    writeFileSync(path, tracker.read(version));
  return tracker.finishRevert(new Map());
}
