import { locatePaths } from '../config/paths.ts';
import { openSettings } from '../config/live-settings.ts';
import { trustNeeds } from '../config/trust-needs.ts';
import { projectOf } from '../config/trusted-folders.ts';
import type { Agent, EventSink, Terminal } from '../protocol/agent.ts';
import type { ChildSpec } from '../protocol/child.ts';
import { UsageError } from '../protocol/errors.ts';
import type { History } from '../protocol/history.ts';
import { SessionManager } from '../session/manager.ts';
import { howToSetModel } from '../session/model-choice/model-choice.ts';
import { Session } from '../session/session.ts';
import type { SessionRecord } from '../store/session-record.ts';
import { Store } from '../store/store.ts';
import { equip } from './equip.ts';
import type { SessionFlags } from './options.ts';

export interface AgentOptions {
  flags: SessionFlags;
  env: NodeJS.ProcessEnv;
  cwd: string;
  emit: EventSink;
  history(): Promise<History>;
  /** Present when there is an interface. */
  terminal?: Terminal;
  /** Present when another baton started this one. */
  child?: ChildSpec;
}

/** Opens the session that the flags ask for, with everything plugged in. */
export async function openAgent(options: AgentOptions): Promise<Agent> {
  const { flags, env, cwd, emit, child } = options;
  const paths = locatePaths(env);
  const trustedProject = flags.trust ? await projectOf(cwd) : child?.trustedProject;
  const store = new Store(paths.sessionsDb);

  const manager: SessionManager = new SessionManager(async (record) => {
    const given = { ...flags, approval: flags.yolo ? 'auto' : flags.approval };
    const { workspace } = record.header;
    const live = await openSettings({ flags: given, env, paths, workspace, trustedProject, child });
    const { settings } = live;
    const asksTrust =
      options.terminal !== undefined &&
      !live.trustDecided &&
      (await trustNeeds({ paths, workspace, settings })).length > 0;
    // Only in the interface is there anything to do without a model.
    if (!settings.endpoint && !options.terminal) {
      throw new UsageError([...settings.warnings, howToSetModel(paths)].join('\n'));
    }
    return new Session({
      record,
      emit,
      approval: settings.approval,
      model: settings.endpoint?.model,
      keys: () => settings.keys,
      equip: (parts) => equip(parts, { ...options, store, manager, paths, live, asksTrust }),
    });
  });
  await manager.switchTo(child ? childRecord(store, child) : chosenRecord(store, flags, cwd));

  return {
    send: (command) => manager.send(command),
    async close() {
      await manager.close();
      store.close();
    },
  };
}

function childRecord(store: Store, { sessionId: id, parentId, workspace }: ChildSpec): SessionRecord {
  return store.has(id) ? store.open(id) : store.create({ id, parentId, workspace, agent: 'baton' });
}

function chosenRecord(store: Store, flags: SessionFlags, workspace: string): SessionRecord {
  const id = chosenId(store, flags, workspace);
  if (id !== undefined) return flags.fork ? store.fork(id) : store.open(id);
  if (flags.fork)
    throw new UsageError('--fork needs a session to copy. Add --continue, or --resume with an id.');
  return store.create({ workspace, agent: 'baton' });
}

function chosenId(store: Store, flags: SessionFlags, workspace: string): string | undefined {
  if (typeof flags.resume === 'string') return flags.resume.replace(/^baton:/, '');
  if (!flags.continue) return undefined;
  const [latest] = store.recent(workspace, 1);
  if (latest) return latest.id;
  throw new UsageError(`There is no session to continue in ${workspace}. Leave out --continue.`);
}
