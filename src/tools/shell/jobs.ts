import { UserError } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { NewMessage } from '../../protocol/inbox.ts';
import { oneLine, tagged } from '../../system/text.ts';
import { isActive } from '../../system/work-status.ts';
import type { Work } from '../../protocol/work.ts';
import type { Exit } from '../../system/process/group.ts';
import { titled } from '../title.ts';
import { describeExit, type ShellCommand } from './command.ts';

const MAX_RUNNING = 32;
const MAX_ENDED_LOGS = 32;
const NOTICE_TAIL = 2000;
const ACTIVITY_TAIL = 1000;
const VIEW_TAIL = 20_000;
const RETRY_MS = 1000;

export const LOG_GONE = 'Its output is no longer kept.';

export interface ShellJob {
  command: ShellCommand;
  /** Where the model's last look at the output ended. */
  readTo: number;
  /** Resolves once its ending is on record. */
  settled: Promise<void>;
  stoppedBy?: 'model' | 'user';
}

export function endNoticeId(jobId: string): string {
  return `${jobId}:end`;
}

/** The commands that run beside the conversation. Their state is the session's; only logs are kept here. */
export class Jobs {
  readonly #host: SessionHost;
  readonly #jobs = new Map<string, ShellJob>();
  #closed = false;

  constructor(host: SessionHost) {
    this.#host = host;
  }

  /** Includes those from before a restart. */
  list(): Work[] {
    return this.#host.work.list().filter(({ kind }) => kind !== 'agent');
  }

  /** The job is absent once its log has been dropped. */
  find(id: string): { work: Work; job: ShellJob | undefined } {
    const work = this.list().find((each) => each.id === id);
    if (!work) throw new UserError(`There is no job ${id}. job_list shows the ids.`);
    return { work, job: this.#jobs.get(id) };
  }

  refuseIfFull(): void {
    if (this.list().filter(isActive).length >= MAX_RUNNING) {
      throw new UserError(`${MAX_RUNNING} jobs are running, which is the limit. Stop one with job_kill.`);
    }
  }

  /** Makes a job of a running command, and returns its id. */
  adopt(command: ShellCommand, kind: 'job' | 'service', readTo = 0): string {
    const { work } = this.#host;
    const id = this.#nextId();
    work.begin({ id, kind, title: oneLine(command.script) });

    const settled = command.ended.then((exit) => this.#settle(id, job, exit));
    const job: ShellJob = { command, readTo, settled };
    this.#jobs.set(id, job);
    work.control(id, {
      stop: () => this.stop(job, 'user'),
      view: () => ({ items: [], text: command.tail(VIEW_TAIL) }),
    });
    command.onOutput = () => work.update(id, { activity: lastLine(command) });
    return id;
  }

  async stop(job: ShellJob, by: 'model' | 'user'): Promise<void> {
    job.stoppedBy ??= by;
    await job.command.group.stop();
    await job.settled;
  }

  /** Jobs that end after this stay on record as running, which tells the next start that they were cut off. */
  close(): void {
    this.#closed = true;
  }

  #nextId(): string {
    const numbers = this.list().map(({ id }) => Number(/^job-(\d+)$/.exec(id)?.[1] ?? 0));
    return `job-${Math.max(0, ...numbers) + 1}`;
  }

  #end(id: string, { command, stoppedBy }: ShellJob, exit: Exit): void {
    const state = stoppedBy ? 'stopped' : exit.code === 0 ? 'done' : 'failed';
    const activity =
      stoppedBy === 'user' ? 'stopped by the user' : stoppedBy ? 'stopped' : describeExit(exit);
    const notice = stoppedBy === 'model' ? undefined : endNotice(id, command, activity, state === 'failed');
    this.#host.work.end(id, { state, activity }, notice);
    this.#dropOldLogs();
  }

  #dropOldLogs(): void {
    const ended = this.list().filter((work) => !isActive(work) && this.#jobs.has(work.id));
    ended.sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0));
    for (const { id } of ended.slice(0, -MAX_ENDED_LOGS)) {
      this.#jobs.delete(id);
      this.#host.work.control(id, { stop: async () => {}, view: () => ({ items: [], text: LOG_GONE }) });
    }
  }

  /** A parked run waits for this news, so a failure to store it, such as a full disk, only puts it off. */
  #settle(id: string, job: ShellJob, exit: Exit): void {
    if (this.#closed) return;
    try {
      this.#end(id, job, exit);
    } catch {
      setTimeout(() => this.#settle(id, job, exit), RETRY_MS).unref();
    }
  }
}

function lastLine(command: ShellCommand): string {
  return oneLine(command.tail(ACTIVITY_TAIL).split('\n').at(-1) ?? '');
}

function endNotice(id: string, command: ShellCommand, outcome: string, failed: boolean): NewMessage {
  const script = oneLine(command.script);
  const cut = command.offset > NOTICE_TAIL ? ' This is the end of its output; job_output has more.' : '';
  const output = tagged('output', command.tail(NOTICE_TAIL) || '(no output)');
  return {
    id: endNoticeId(id),
    kind: 'notice',
    from: id,
    title: titled(`${id} ${script}`, outcome),
    text: `${id} (${script}) has ended: ${outcome}.${cut}\n${output}${command.hint(failed)}`,
  };
}
