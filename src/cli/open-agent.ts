import { type LiveSettings, openSettings } from '../config/live-settings.ts';
import { locatePaths } from '../config/paths.ts';
import { trustNeeds } from '../extensions/trust-needs.ts';
import { KeptFlags } from '../features/kept-flags.ts';
import { projectOf } from '../config/trusted-folders.ts';
import type { Agent, Clients, EventSink, UserTerminal } from '../protocol/agent.ts';
import type { ChildSpec } from '../protocol/child.ts';
import { describeFailure } from '../system/errors.ts';
import type { History } from '../protocol/history.ts';
import { SessionManager } from '../session/manager.ts';
import { Session } from '../session/session.ts';
import type { SessionRecord } from '../store/session-record.ts';
import { Store } from '../store/store.ts';
import { checkFolder, childRecord, earlierRecord } from './chosen-record.ts';
import { enterWorktree, leaveWorktree, resumedInWorktree, worktreeFolder } from './session-worktree.ts';
import { prepareSession } from './setup/session.ts';
import type { SessionFlags } from './options.ts';

export interface AgentOptions {
  flags: SessionFlags;
  env: NodeJS.ProcessEnv;
  cwd: string;
  emit: EventSink;
  history(): Promise<History>;
  /** Whether the interface opens it, so that someone is there to be asked about its setup. */
  interactive?: boolean;
  terminal?: UserTerminal;
  clients?: Clients;
  /** Where a new session works, if not in `cwd`. */
  workspace?: string;
  /** Says how the user came here. */
  greeting?: string;
  /** Whether the session takes the rules and prompt of its last host. */
  continuesRun?: boolean;
  /** Present in a sub-agent. */
  child?: ChildSpec;
}

/** Opens the session that the flags ask for, with everything plugged in. */
export async function openAgent(options: AgentOptions): Promise<Agent> {
  const { env, cwd, emit, child, interactive = false } = options;
  let { flags, continuesRun } = options;
  if (child) flags = { ...flags, mcpServers: child.editorServers };
  const paths = locatePaths(env);
  const trustedProject = flags.trust ? await projectOf(cwd) : child?.trustedProject;
  const store = new Store(paths.sessionsDb);
  const approval = flags.yolo ? 'auto' : flags.approval;
  const loadSettings = (workspace: string, given: SessionFlags): Promise<LiveSettings> =>
    openSettings({ flags: { ...given, approval }, env, paths, workspace, trustedProject, child });
  /** The agent that `--model` was given for. The name means nothing to another. */
  let modelFlagAgent = flags.agent?.trim().toLowerCase() ?? (flags.baseUrl ? 'baton' : undefined);
  let lastWorkspace: string | undefined;

  async function createSession(record: SessionRecord, manager: SessionManager): Promise<Session> {
    const { workspace, agent } = record.header;
    await enterWorktree(record, { workspace, paths, env });
    checkFolder(record, interactive);
    lastWorkspace = workspace;
    modelFlagAgent ??= store.homeAgent(record.header);
    const model = agent === modelFlagAgent ? flags.model : undefined;
    const keptFlags = new KeptFlags(record, flags, continuesRun);
    // Sessions that follow in this process get them too, as if the run had never been cut.
    if (continuesRun) flags = keptFlags.flags;
    continuesRun = false;
    const live = await loadSettings(workspace, {
      ...keptFlags.flags,
      model: modelFlagAgent === 'baton' ? flags.model : undefined,
    });
    const { settings } = live;
    const asksTrust =
      interactive && !live.trustDecided && (await trustNeeds({ paths, workspace, settings })).length > 0;
    const setUp = await prepareSession(agent, {
      ...options,
      flags: { ...keptFlags.flags, model },
      keptFlags,
      store,
      manager,
      paths,
      live,
      asksTrust,
      openVendorChild: (spec, sink) => openVendorChild(spec, sink, options),
    });
    return new Session({
      record,
      emit,
      approval: settings.approval,
      model: agent === 'baton' ? settings.endpoint?.model : undefined,
      keys: () => settings.keys,
      setUp,
    });
  }

  async function newRecord(): Promise<SessionRecord> {
    const { workspace = cwd } = options;
    // A server on the command line can only be meant for baton itself.
    const named =
      flags.agent ?? (flags.baseUrl ? 'baton' : (await loadSettings(workspace, {})).settings.agent);
    const folder = flags.worktree
      ? await worktreeFolder(flags.worktree, { workspace, paths, env })
      : workspace;
    return store.create({ workspace: (lastWorkspace = folder), agent: named.trim().toLowerCase() });
  }

  async function firstRecord(): Promise<SessionRecord> {
    if (child) return childRecord(store, child);
    const earlier = earlierRecord(store, flags, cwd, interactive);
    if (!earlier) return newRecord();
    return flags.worktree
      ? resumedInWorktree(earlier, flags.worktree, { workspace: cwd, paths, env })
      : earlier;
  }

  async function release(): Promise<void> {
    if (lastWorkspace && !child) await leaveWorktree(store, { workspace: lastWorkspace, paths, env });
    store.close();
  }

  const manager = new SessionManager(createSession);
  try {
    await manager.switchTo(await firstRecord(), options.greeting);
  } catch (error) {
    await release();
    throw error;
  }

  return {
    send: (command) => manager.send(command),
    async close() {
      await manager.close();
      await release();
    },
  };
}

/**
 * Another vendor's agent as a sub-agent: a stored session in this process. Its `session-info` names the agent's own
 * session, which is free for a takeover once `close` resolves. Opening the same spec again resumes it.
 */
function openVendorChild(
  child: ChildSpec,
  emit: EventSink,
  { env, history }: Pick<AgentOptions, 'env' | 'history'>,
): Agent {
  const opened = openAgent({ flags: {}, env, cwd: child.workspace, emit, history, child }).catch(
    (error: unknown) => {
      emit({ type: 'run-end', outcome: 'failed', error: describeFailure(error) });
    },
  );
  return {
    send: (command) => void opened.then((agent) => agent?.send(command)),
    close: async () => (await opened)?.close(),
  };
}
