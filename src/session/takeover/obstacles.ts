import type { SessionRef } from '../../protocol/history.ts';
import { oneLine } from '../../system/text.ts';
import type { LocalMachine } from '../../registry/descriptor.ts';
import { commandLineHolder } from './holder.ts';
import { isInstalled, launchable } from './launchable.ts';
import type { Start, TakeoverPlan } from './plan.ts';
import { isFolder } from '../../system/folder.ts';

export type Remedy = 'fork' | 'baton' | 'folder' | 'anyway';

export interface Obstacle {
  message: string;
  /** Best first. */
  remedies: Remedy[];
}

/** Checks that the program is installed, the folder exists and the session is not open elsewhere. */
export async function findObstacle(plan: TakeoverPlan, machine: LocalMachine): Promise<Obstacle | undefined> {
  if ('message' in plan)
    return { message: plan.message, remedies: plan.type === 'not-resumable' ? ['baton'] : [] };
  return (await missingProgram(plan, machine)) ?? (await missingFolder(plan)) ?? openElsewhere(plan, machine);
}

export async function missingProgram(
  { agent }: Pick<Start, 'agent'>,
  { env }: LocalMachine,
): Promise<Obstacle | undefined> {
  const needed = launchable(agent);
  if (await isInstalled(needed, env)) return undefined;
  const { label, command, install } = needed;
  const message = `${label} is needed, but "${command}" is not on your PATH. Install it with: ${install}`;
  return { message, remedies: ['baton'] };
}

/** An agent's tools act on the folder that it starts in, so only the user may pick another. */
export async function missingFolder({ cwd }: Pick<Start, 'cwd'>): Promise<Obstacle | undefined> {
  if (await isFolder(cwd)) return undefined;
  const message = cwd
    ? `The folder ${oneLine(cwd, 500)} does not exist.`
    : 'This session did not record its folder.';
  return { message, remedies: ['folder'] };
}

/** The id of a live process that has the session open. */
export async function findHolder(
  { agent, id }: SessionRef,
  machine: LocalMachine,
): Promise<number | undefined> {
  const { command, holder } = launchable(agent);
  const find = holder ? await holder() : commandLineHolder;
  return find({ id, command }, machine);
}

async function openElsewhere(plan: Start, machine: LocalMachine): Promise<Obstacle | undefined> {
  const pid =
    plan.mode === 'resume' && (await findHolder({ agent: plan.agent, id: plan.session.id }, machine));
  if (!pid) return undefined;
  const { label, forkArgs, handOff } = launchable(plan.agent);
  const message = `This session is open in another ${label} (process ${pid}).`;
  const copy: Remedy[] = forkArgs || handOff ? ['fork'] : [];
  return { message, remedies: plan.agent === 'baton' ? copy : [...copy, 'baton', 'anyway'] };
}
