import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { selfCommand } from '../../system/program.ts';
import type { ChildRef, OpenForUser, Visited, Where } from '../../protocol/child-sessions.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import type { Launch, LaunchEnding, SessionRef } from '../../protocol/history.ts';
import type { Item } from '../../protocol/transcript.ts';
import { findHolder, missingFolder, missingProgram } from './obstacles.ts';
import { isAlive } from './holder.ts';
import { launchable, resumeArgsOf } from './launchable.ts';
import { namedOnExit } from '../../system/process/reaper.ts';
import { openInNewTerminal } from './new-terminal.ts';
import { PLAIN_ID } from './plan.ts';
import type { TakeoverContext } from './takeover.ts';
import { findOpener } from './terminal-programs.ts';
import { describeAdded, readAdded, describeVisit } from './visit.ts';

const POLL_MS = 200;

export async function prepareTakeover(
  child: ChildRef,
  where: Where,
  context: TakeoverContext,
): Promise<OpenForUser> {
  const { host, terminal, env } = context;
  if (!terminal) throw new UserError(`${child.handle} cannot be taken over: no interface is attached.`);
  const session = ownSessionOf(child, context);
  const launch = launchOf(session, child.workspace);
  const obstacle = (await missingProgram(session, context)) ?? (await missingFolder(launch));
  if (obstacle) throw new UserError(obstacle.message);
  if (where === 'terminal') await findOpener(env);

  return async (opened, signal) => {
    const holder = await findHolder(session, context);
    if (holder) throw new UserError(`Its session is open in process ${holder}. Quit that first.`);
    const since = Date.now();
    if (where === 'terminal') {
      const { place, pid } = await openInNewTerminal(launch, namedOnExit(env));
      opened(place);
      await endOf(pid, signal);
      return reportVisit(child, since, context);
    }
    opened('this terminal');
    host.emit({ type: 'takeover', session, launch });
    return reportVisit(child, since, context, await terminal.run(launch, signal));
  };
}

export async function awaitReturn(
  child: ChildRef,
  since: number,
  context: TakeoverContext,
  signal: AbortSignal,
): Promise<Visited> {
  const holder = await findHolder(ownSessionOf(child, context), context);
  if (holder) await endOf(holder, signal);
  return reportVisit(child, since, context);
}

/** A child's session, as its own agent knows it. */
function ownSessionOf(
  { handle, sessionId, vendorSession, agent: name = 'baton' }: ChildRef,
  context: TakeoverContext,
): SessionRef {
  const agent = launchable(name).name;
  const id = agent === 'baton' ? context.store().has(sessionId) && sessionId : vendorSession;
  if (!id) throw new UserError(`${handle} has no session yet. Take it over once it has started.`);
  if (!PLAIN_ID.test(id)) throw new UserError(`${handle} has a session id that cannot be passed to ${name}.`);
  return { agent, id };
}

function launchOf({ agent, id }: SessionRef, cwd: string): Launch {
  const { command, soleWriterArgs = [] } = launchable(agent);
  const program = agent === 'baton' ? selfCommand() : { command, args: [] };
  return {
    command: program.command,
    args: [...program.args, ...resumeArgsOf(agent, id), ...soleWriterArgs],
    cwd,
  };
}

async function endOf(pid: number, signal: AbortSignal): Promise<void> {
  while (isAlive(pid)) await sleep(POLL_MS, undefined, { signal });
}

async function reportVisit(
  child: ChildRef,
  since: number,
  context: TakeoverContext,
  ending: LaunchEnding = { exitCode: 0 },
): Promise<Visited> {
  const session = ownSessionOf(child, context);
  const found = await addedTo(child, session, since, context).then(
    (added) => ({ added }),
    (error: unknown) => ({ added: [], problem: messageOf(error) }),
  );
  const report = { ...ending, ...found, session };
  const line = `Took over ${child.handle} · ${describeVisit(report, launchable(session.agent).command)}`;
  return { line, added: describeAdded(report) };
}

async function addedTo(
  child: ChildRef,
  session: SessionRef,
  since: number,
  context: TakeoverContext,
): Promise<Item[]> {
  if (session.agent === 'baton')
    return context
      .store()
      .peek(session.id)
      .items.from()
      .filter(({ at }) => at >= since);
  const { added } = await readAdded(session, since, context.history);
  copyTurns(added, child.sessionId, context);
  return added;
}

/** Copies turns from the vendor's history into baton's record of the session, so that the screen shows them. */
function copyTurns(items: Item[], sessionId: string, { host, store, transcript }: TakeoverContext): void {
  const copies = items.map((item) => ({ ...item, id: randomUUID(), imported: true }));
  if (sessionId === host.info.id)
    return host.atomically(() => copies.forEach((item) => transcript.append(item)));
  const record = store().open(sessionId);
  try {
    record.atomically(() => copies.forEach((item) => record.items.append(item)));
  } finally {
    record.close();
  }
}
