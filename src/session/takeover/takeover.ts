import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { consentsToTakeover, OPENS } from '../../agents/takeover-consent.ts';
import type { UserTerminal } from '../../protocol/agent.ts';
import { UserError } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { TakeoverRequest } from '../../protocol/history.ts';
import { oneLine } from '../../system/text.ts';
import type { Transcript } from '../transcript.ts';
import { type PreparedLaunch, removeBriefFolder } from './brief-folder.ts';
import { launchable } from './launchable.ts';
import { namedOnExit } from '../../system/process/reaper.ts';
import { openInNewTerminal } from './new-terminal.ts';
import { findObstacle, type Obstacle, type Remedy } from './obstacles.ts';
import type { Start, TakeoverPlan } from './plan.ts';
import { copyIntoBaton, type HandOffSources, manualLaunch, planFromIndex, prepareLaunch } from './prepare.ts';
import { FINDING, watched, withStatus } from './progress.ts';
import { shellLine } from './shell-line.ts';
import { describeAdded, describeVisit, visit } from './visit.ts';
import type { Choice } from '../../protocol/question.ts';

export interface TakeoverContext extends HandOffSources {
  host: SessionHost;
  transcript: Transcript;
  /** Absent when the client that asked has none. */
  terminal?: UserTerminal;
  /** Exchanges the session on screen for another of baton's own. */
  switchTo(id: string): Promise<void>;
}

interface TakeoverOutcome {
  /** For the user. */
  line: string;
  failed?: boolean;
  /** For the model. Absent while there is nothing to learn. */
  added?: string;
}

/** Resolves when the other agent has exited and baton has the terminal again. */
export async function takeOverForUser(request: TakeoverRequest, context: TakeoverContext): Promise<void> {
  const { host } = context;
  const plan = await resolveObstacles(request, context);
  if (!plan) return;
  if (plan.agent === 'baton' && plan.type === 'in_app') {
    const id = await readFor(plan, context, (sources) => batonSessionFor(plan, sources));
    return id === undefined ? undefined : context.switchTo(id);
  }
  const prepared = await readFor(plan, context, (sources) => prepareLaunch(plan, sources));
  if (!prepared) return;
  const done = carryOut(plan, prepared, context).then(({ line, failed, added }) => {
    host.tell(line, { level: failed ? 'warning' : 'info' });
    if (!added) return;
    const notice = {
      id: randomUUID(),
      kind: 'notice',
      title: `Turns added to ${nameOf(plan)}`,
      text: `${line}\n${added}`,
    } as const;
    host.post(notice, { quiet: true });
  });
  // The user does not wait for a step that is under way, but no other starts until they are back.
  if (plan.type === 'in_app') {
    // Stop waiting on abort, so that baton can exit while the other agent still runs.
    host.exclusively('taking over', (signal) => Promise.race([done, once(signal, 'abort')])).catch(() => {});
  }
  await done;
}

/** The tool call keeps this session running, so a baton session opens in a second process instead of replacing it. */
export async function takeOverForModel(
  request: TakeoverRequest,
  context: TakeoverContext,
  signal: AbortSignal,
): Promise<{ output: string; summary: string; status?: 'error' }> {
  const plan = await resolveObstacles(request, context, signal);
  if (!plan || !(await consents(plan, context.host, signal))) {
    return { output: 'The user did not take it over. Do not ask again.', summary: 'declined' };
  }
  const history = watched(context.history, () => {}, signal);
  const prepared = await prepareLaunch(plan, { ...context, history });
  const { line, failed, added = '' } = await carryOut(plan, prepared, context, signal);
  const summary = plan.type === 'terminal' ? 'opened' : 'the user is back';
  return {
    output: `${line}\n${added}`.trim(),
    summary: failed ? 'failed' : summary,
    status: failed ? 'error' : undefined,
  };
}

/** A hand-off reads the whole session, which can take a while. Gives nothing if the user stops it. */
function readFor<Result>(
  plan: Start,
  context: TakeoverContext,
  work: (context: TakeoverContext) => Promise<Result>,
): Promise<Result | undefined> {
  if (plan.mode !== 'hand-off') return work(context);
  return withStatus(context, 'reading the session', (history) => work({ ...context, history }));
}

async function batonSessionFor(plan: Start, context: TakeoverContext): Promise<string> {
  if (plan.mode === 'resume') return plan.session.id;
  if (plan.mode === 'hand-off') return copyIntoBaton(plan, context);
  const copy = context.store().fork(plan.session.id);
  copy.close();
  return copy.header.id;
}

/** A plan that can start, after any changes that the user chose. Nothing if they gave up. */
async function resolveObstacles(
  request: TakeoverRequest,
  context: TakeoverContext,
  signal?: AbortSignal,
): Promise<Start | undefined> {
  const { host, history, terminal } = context;
  const find = (): Promise<TakeoverPlan> => planFromIndex(request, history, host.info.workspace);
  // A tool call, which has a signal, is on the screen already.
  const plan = await (signal ? find() : withStatus(context, FINDING, find));
  if (!plan) return undefined;
  const start = 'message' in plan ? undefined : plan;
  if (start?.agent === 'baton' && start.mode === 'resume' && start.session.id === host.info.id) {
    throw new UserError('You are already in that session.');
  }
  const obstacle = await findObstacle(plan, context);
  if (obstacle && (!terminal || obstacle.remedies.length === 0)) throw new UserError(obstacle.message);
  if (!terminal && start) {
    throw new UserError(
      `Nothing was started: no interface is attached. In a terminal, run: ${shellLine(manualLaunch(start))}`,
    );
  }
  if (!obstacle) return start;
  const change = await askForRemedy(obstacle, host, signal);
  if (change === 'anyway') return start;
  return change && resolveObstacles({ ...request, ...change }, context, signal);
}

function consents(plan: Start, host: SessionHost, signal: AbortSignal): Promise<boolean> {
  const opens = plan.type === 'terminal' ? OPENS.terminal : OPENS.in_app;
  const body = `${launchable(plan.agent).label} ${opens}.\nFolder: ${oneLine(plan.cwd, 500)}`;
  return consentsToTakeover(host, { name: nameOf(plan), body }, signal);
}

async function carryOut(
  plan: Start,
  prepared: PreparedLaunch,
  context: TakeoverContext,
  cancel?: AbortSignal,
): Promise<TakeoverOutcome> {
  const { host, terminal, env } = context;
  const { agent, session, mode } = plan;
  if (plan.type === 'terminal' || !terminal) {
    return {
      line: `Opened ${nameOf(plan)} in ${(await openInNewTerminal(prepared, namedOnExit(env))).place}`,
    };
  }

  const { briefFolder, ...launch } = prepared;
  host.emit({ type: 'takeover', session: { agent: session.agent, id: session.id }, launch });
  const id = mode === 'resume' ? session.id : undefined;
  const report = await visit({ launch, agent, id, signal: cancel }, { ...context, terminal }).finally(() =>
    removeBriefFolder(briefFolder),
  );
  const { label, command } = launchable(agent);
  const action = {
    resume: `Took over ${nameOf(plan)}`,
    fork: `Took over a copy of ${nameOf(plan)}`,
    'hand-off': `Handed ${nameOf(plan)} to ${label}`,
  };
  const line = `${action[mode]} · ${describeVisit(report, command)}`;
  return { line, failed: report.exitCode !== 0, added: describeAdded(report) };
}

function nameOf({ session }: Start): string {
  return `${session.agent} session "${oneLine(session.title, 30)}"`;
}

/** The change to the request that the user chose, or nothing if they gave up. */
async function askForRemedy(
  { message, remedies }: Obstacle,
  host: SessionHost,
  signal?: AbortSignal,
): Promise<Partial<TakeoverRequest> | 'anyway' | undefined> {
  const here = host.info.workspace;
  const choices = [
    ...remedies.flatMap((remedy) => choicesFor(remedy, here)),
    { id: 'cancel', label: 'Cancel', refuses: true },
  ];
  const answer = await host.ask(
    { kind: 'choice', title: 'Go on another way?', body: message, choices },
    signal,
  );
  if (answer.type !== 'choice') return undefined;
  switch (answer.id) {
    case 'fork':
      return { fork: true };
    case 'baton':
      return { with: 'baton' };
    case 'here':
    case 'folder':
      return { workspace: resolve(here, answer.text?.trim() ?? '') };
    case 'anyway':
      return 'anyway';
    default:
      return undefined;
  }
}

function choicesFor(id: Remedy, here: string): Choice[] {
  switch (id) {
    case 'fork':
      return [{ id, label: 'Go on in a copy' }];
    case 'baton':
      return [{ id, label: 'Continue it in baton' }];
    case 'anyway':
      return [{ id, label: 'Resume it anyway', detail: 'both would write to it' }];
    case 'folder':
      return [
        { id: 'here', label: 'Go on here', detail: here },
        { id, label: 'Choose a folder', input: { initial: here } },
      ];
  }
}
