import { randomUUID } from 'node:crypto';
import { planSlot } from '../../permissions/plan-review.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';

/** Keeps plan mode across a resume, whichever agent answers, unless a flag has chosen the mode. */
export function keepPlanMode(host: SessionHost, { modeGiven }: { modeGiven: boolean }): Feature {
  let last = host.info.approval;

  function store(): void {
    const slot = planSlot(host);
    const planning = host.info.approval === 'plan';
    if (planning !== (slot.get()?.planning ?? false)) slot.set({ ...slot.get(), planning, before: last });
    last = host.info.approval;
  }

  return {
    open() {
      if (!modeGiven && planSlot(host).get()?.planning) host.update({ approval: 'plan' });
      store();
    },
    observe(event) {
      if (event.type === 'session-info' && event.info.approval !== last) store();
    },
  };
}

/** `/plan [task]`. */
export function planCommand(host: SessionHost): Feature {
  function run(task: string): void {
    host.update({ approval: 'plan' });
    if (task) host.post({ id: randomUUID(), text: task });
    else host.tell('Plan mode: nothing is changed until you approve a plan.', { passing: true });
  }

  return {
    commands: () => [
      { name: 'plan', summary: 'Plan first; change nothing until you approve', argument: '[task]', run },
    ],
    // `baton run "/plan …"` sends it as a message, which must not be carried out.
    async beforeTurn(prompt) {
      if (/^\/plan(\s|$)/.test(prompt)) host.update({ approval: 'plan' });
      return undefined;
    },
  };
}
