import { join } from 'node:path';
import { agentsFeature } from '../../../../src/agents/feature.ts';
import { leadFeature } from '../../../../src/agents/team/lead-feature.ts';
import { teamSlot } from '../../../../src/agents/team/record.ts';
import { taskSchema } from '../../../../src/agents/team/tasks/task.ts';
import { locatePaths } from '../../../../src/config/paths.ts';
import type { SessionHost } from '../../../../src/protocol/feature.ts';
import { LEAD } from '../../../../src/protocol/team.ts';
import type { SessionParts } from '../../../../src/session/engine.ts';
import type { Store } from '../../../../src/store/store.ts';
import { Worker } from './worker.ts';

export const WORKERS = ['ant', 'bee'];
export const TASKS = ['1', '2'];

const noTakeover = () => Promise.reject(new Error('there is no terminal'));

/** The real team runtime in the lead's session, its workers, and the claims that it has granted. */
export class Crew {
  readonly workers: Worker[];
  /** Those granted to a worker that has not died since. */
  claims: { taskId: string; name: string }[] = [];
  #host!: SessionHost;

  constructor(folder: string) {
    this.workers = WORKERS.map(
      (name) =>
        new Worker(name, join(folder, name), (args, succeeded) => {
          const { taskId } = args as { taskId?: string };
          if (taskId && succeeded) this.claims.push({ taskId, name });
        }),
    );
  }

  get working() {
    return this.workers.filter(({ rig }) => rig?.status.state === 'working');
  }

  get undelivered() {
    return [LEAD, ...WORKERS].flatMap((name) => this.#host.outbox.pending(name));
  }

  /** As it is stored. */
  ownerOf(taskId: string) {
    return this.#host.slot(`team-task:${teamSlot(this.#host).get()?.id}:${taskId}`, taskSchema).get()?.owner;
  }

  carry() {
    return this.workers.map((worker) => worker.carry()).includes(true);
  }

  crash(worker: Worker) {
    if (worker.rig) this.claims = this.claims.filter(({ name }) => name !== worker.name);
    worker.crash();
  }

  /** They end with their lead, and keep their tasks for the next. */
  kill() {
    for (const worker of this.workers) worker.kill();
  }

  readonly setUpLead = ({ host, inbox }: SessionParts, store: Store) => {
    const { id, workspace } = host.info;
    const paths = locatePaths({ HOME: workspace });
    this.#host = host;
    const agents = agentsFeature({
      host,
      paths,
      env: {},
      vendors: () => [],
      settings: { agentLimits: { concurrent: 1, depth: 1 }, trusted: false },
      endpoint: () => undefined,
      grant: () => ({ approval: 'auto', rules: { allow: [], deny: [] } }),
      sessions: {
        read: () => ({ items: [], unconfirmed: [] }),
        prepareTakeover: noTakeover,
        awaitReturn: noTakeover,
      },
      openChild: ({ member }, emit) =>
        this.workers.find(({ name }) => member?.briefing.startsWith(`You are ${name}`))!.open(emit),
    });
    const lead = leadFeature({
      host,
      supervisor: agents.supervisor,
      catalogue: agents.catalogue,
      log: store.mailOf(id),
      limits: { members: 8, messages: 1000, turns: 1000, minutes: 60 },
      sources: () => ({ paths, workspace, trusted: false }),
      deliverable: () => inbox.deliverable(),
    });
    return { features: [lead, agents] };
  };
}
