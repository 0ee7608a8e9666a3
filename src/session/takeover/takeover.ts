import { resolve } from 'node:path';
import { parseAgentName } from '../../protocol/agent-names.ts';
import type { Terminal } from '../../protocol/agent.ts';
import { messageOf, UserError } from '../../protocol/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { History, Launch, TakeoverRequest } from '../../protocol/history.ts';
import { type Ending, execResume } from './exec-resume.ts';
import { planSessionTakeover, type Resumption, type TakeoverPlan } from './plan.ts';
import { isFolder, isOnPath } from './preflight.ts';

export interface TakeoverOptions {
  host: SessionHost;
  history: History;
  /** Absent when no interface is attached. */
  terminal?: Terminal;
  env: NodeJS.ProcessEnv;
}

export interface Takeover {
  /** Settles when the terminal is baton's again. Never rejects: the transcript says what went wrong. */
  run(request: TakeoverRequest): Promise<void>;
}

export function createTakeover(options: TakeoverOptions): Takeover {
  let running = false;
  return {
    async run(request) {
      // A second Enter in the finder must not put two programs on one terminal.
      if (running) return;
      running = true;
      try {
        await takeOver(request, options);
      } catch (error) {
        options.host.tell(messageOf(error), { level: 'error' });
      } finally {
        running = false;
      }
    },
  };
}

async function takeOver(request: TakeoverRequest, options: TakeoverOptions): Promise<void> {
  const { host, history, terminal, env } = options;
  const plan = await planFromIndex(request, options);
  if (plan.type !== 'in_app') throw new UserError(plan.message);
  const { session, launcher } = plan;

  if (!terminal) {
    throw new UserError(
      `There is no terminal to hand over. To resume it yourself, run: ${shellLine(plan.launch)}`,
    );
  }
  if (!(await isOnPath(launcher.command, env))) {
    throw new UserError(
      `${launcher.label} is needed to resume this session, but "${launcher.command}" is not on your PATH. Install it with: ${launcher.install}`,
    );
  }
  const cwd = await chooseFolder(plan, host);
  if (cwd === undefined) return;

  const launch = { ...plan.launch, cwd };
  host.emit({ type: 'takeover', session: { agent: session.agent, id: session.id }, launch });
  reportEnding(await execResume(launch, terminal, env), { ...plan, launch }, host);
  // The finder refreshes too, and is the place where a failure to do so is shown.
  history.refresh().catch(() => {});
}

/** The index may be older than the session, so a miss is worth one refresh. */
async function planFromIndex(
  request: TakeoverRequest,
  { host, history }: TakeoverOptions,
): Promise<TakeoverPlan> {
  const ref = { agent: parseAgentName(request.agent) ?? request.agent, id: request.id.trim() };
  const attempt = async (): Promise<TakeoverPlan> =>
    planSessionTakeover(request, await history.lookUp(ref), host.info.workspace);
  const plan = await attempt();
  if (plan.type !== 'not-found') return plan;
  await history.refresh();
  return attempt();
}

/** An agent's tools act on the folder that it starts in, so only the user may pick another. */
async function chooseFolder(
  { launch, launcher }: Resumption,
  host: SessionHost,
): Promise<string | undefined> {
  const here = host.info.workspace;
  let folder = launch.cwd;
  while (!(await isFolder(folder))) {
    const problem = folder
      ? `The folder ${folder} does not exist.`
      : 'This session did not record its folder.';
    const answer = await host.ask({
      kind: 'choice',
      title: `Resume the ${launcher.label} session in another folder?`,
      body: problem,
      choices: [
        { id: 'here', label: 'Resume it here', detail: here },
        { id: 'other', label: 'Choose a folder', input: { initial: here } },
        { id: 'cancel', label: 'Cancel' },
      ],
    });
    if (answer.type === 'unattended')
      throw new UserError(`${problem} Name another workspace to resume it in.`);
    if (answer.type === 'dismissed' || answer.id === 'cancel') return undefined;
    folder = resolve(here, answer.text?.trim() ?? '');
  }
  return folder;
}

function reportEnding({ exitCode, signal }: Ending, plan: Resumption, host: SessionHost): void {
  const { session, launcher, launch } = plan;
  const line = `Took over ${launcher.label} session "${session.title}" in ${launch.cwd}`;
  if (exitCode === 0) return host.tell(line);
  const ending = signal ? `was ended by ${signal}` : `exited with code ${exitCode}`;
  host.tell(`${line}, but ${launch.command} ${ending}`, { level: 'warning' });
}

function shellLine({ command, args, cwd }: Launch): string {
  const line = [command, ...args].map(shellWord).join(' ');
  return cwd ? `cd ${shellWord(cwd)} && ${line}` : line;
}

function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
