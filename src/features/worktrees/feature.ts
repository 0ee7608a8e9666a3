import { isDeepStrictEqual } from 'node:util';
import type { Supervisor } from '../../agents/supervisor.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { messageOf } from '../../system/errors.ts';
import { describeStatus, holdsWork } from '../../workspace/worktrees/changes.ts';
import type { Worktree } from '../../config/worktree-records.ts';
import type { Worktrees } from '../../agents/worktrees.ts';

/** Sets up the session's own worktree, keeps every status true, offers `/land`, and says what is left at the end. */
export function worktreeFeature(host: SessionHost, worktrees: Worktrees, supervisor: Supervisor): Feature {
  const { own } = worktrees;
  let measuring = Promise.resolve();
  let settingUp = Promise.resolve();
  let isWorking = false;
  let isClosed = false;

  /** One at a time, so that an older status never replaces a newer one. */
  function measure(): Promise<void> {
    return (measuring = measuring.then(async () => {
      const worktree = own && (await worktrees.statusOf(own));
      if (isClosed) return;
      if (!isDeepStrictEqual(worktree, host.info.worktree)) host.update({ worktree });
      await Promise.all(supervisor.all.map((child) => child.worktree?.measure()));
    }));
  }

  async function land(name: string): Promise<void> {
    await settingUp;
    const { landCommand } = await import('./land.ts');
    await landCommand(name, { host, worktrees, supervisor, isWorking: () => isWorking }).finally(measure);
  }

  async function sayIfKept(worktree: Worktree): Promise<void> {
    const status = await worktrees.statusOf(worktree);
    if (!holdsWork(status)) return;
    const { name } = worktree;
    const advice = `/land ${name} merges it, and baton --worktree ${name} works in it.`;
    host.tell(`Kept worktree ${name}: ${describeStatus(status)}. ${advice}`, { passing: true });
  }

  return {
    commands: () => [
      {
        name: 'land',
        summary: 'Merge a worktree into the branch it came from',
        argument: '[name]',
        run: land,
      },
    ],
    prompt: async () =>
      own &&
      `You work in a git worktree, on branch ${own.branch}. Leave ${own.project} alone: the user merges your work into it.`,
    open() {
      void measure();
      if (!own) return;
      const from = own.base ? `, from ${own.base}. /land merges it` : '';
      host.tell(`In worktree ${own.name}, on branch ${own.branch}${from}.`, { passing: true });
      if (own.prepared) return;
      settingUp = host
        .exclusively('setting up the worktree', (signal) => worktrees.prepare(own, signal))
        .catch((error: unknown) => host.tell(messageOf(error), { level: 'error', passing: true }));
    },
    observe(event) {
      if (event.type !== 'status') return;
      const wasWorking = isWorking;
      isWorking = event.status.state === 'working';
      if (wasWorking && !isWorking) void measure();
    },
    async close() {
      isClosed = true;
      await Promise.all([...(own ? [own] : []), ...supervisor.worktrees].map(sayIfKept));
    },
  };
}
