import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EventSink } from '../protocol/agent.ts';
import type { Command } from '../protocol/command.ts';
import type { ComposerServices } from '../protocol/composer-services.ts';
import type { History } from '../protocol/history.ts';
import type { LeaveKind, Sessions } from '../protocol/live.ts';
import type { SessionTarget } from '../protocol/target.ts';
import { UsageError, UserError } from '../system/errors.ts';
import { hasWork } from '../system/work-status.ts';
import { AgentLink } from './agent-link.ts';
import { PANELS } from './app.tsx';
import type { TuiContext } from './bindings.ts';
import { watchEndings } from './endings.ts';
import { draftOf } from './input/draft.ts';
import { Launches, type RunLaunch } from './launches.ts';
import { notification, type NotificationMode, Notifier } from './notifier.ts';
import { submit } from './panels/composer/actions.ts';
import { ComposerTasks } from './panels/composer/tasks.ts';
import { FinderSearch } from './panels/finder/search.ts';
import { routeKey } from './router.ts';
import { Screen, sizeOf, type Streams } from './screen.tsx';
import { createTuiStore, EventBatcher } from './store.ts';
import { detectLinks } from './text/hyperlink.ts';
import { Viewer } from './viewer/viewer.ts';

export interface TuiOptions {
  /** Called once the first frame is drawn and keys are being read. */
  openSessions: () => Promise<Sessions>;
  /** The session to begin with. */
  target: SessionTarget;
  /** Called with the screen suspended, when the session asks for a takeover. */
  runLaunch: RunLaunch;
  /** Called when the finder is first opened. */
  openHistory: () => Promise<History>;
  /** Called once the first frame is drawn. */
  openServices: () => Promise<ComposerServices>;
  /** The agents that a session can be handed to. Called each time the finder is opened. */
  installedAgents: () => Promise<string[]>;
  /** Called each time there is something to notify of. */
  notificationMode?: () => Promise<NotificationMode>;
  /** Tells which terminal this is, and where its clipboard programs are. */
  env?: NodeJS.ProcessEnv;
  /** Submitted as if it had been typed. */
  prompt?: string | undefined;
  /** Waits in the composer. */
  draft?: string | undefined;
  /** Starts in the finder. A prompt then waits in the composer for the session that is picked. */
  findsSession?: boolean;
  /** The process's own, unless given. */
  streams?: Streams;
}

/** Runs the interface to its end and gives the exit code. However it ends, the terminal is restored. */
export async function runTui({
  openSessions,
  target,
  runLaunch,
  openHistory,
  openServices,
  installedAgents,
  notificationMode = async () => 'auto',
  env = {},
  prompt,
  draft = '',
  findsSession = false,
  streams = process,
}: TuiOptions): Promise<number> {
  let exit!: (code: number) => void;
  let fail!: (error: unknown) => void;
  const ended = new Promise<number>((resolve, reject) => {
    exit = resolve;
    fail = reject;
  });

  /** Unless the user says otherwise, as when a signal ends the interface. */
  let leaving: LeaveKind = 'hang-up';

  detectLinks(env);
  const store = createTuiStore(sizeOf(streams.stdout));
  const events = new EventBatcher(store);
  const agent = new AgentLink();
  const send = (command: Command): void => agent.send(command);
  const notifier = new Notifier((text) => {
    notificationMode().then((mode) => streams.stdout.write(notification(text, mode, env)), fail);
  });
  const screen = new Screen(store, streams, {
    onKey(key) {
      notifier.dismiss();
      routeKey(context, key);
    },
    onResize: () => events.flush(),
    onError: fail,
  });
  const viewer = new Viewer({ store, terminal: screen, streams, env, print: (rows) => events.print(rows) });
  const launches = new Launches(screen, runLaunch, send);
  const emit: EventSink = (event) => {
    if (event.type === 'closed' && event.error && !store.getState().view.info) {
      return fail(new (event.isUsage ? UsageError : UserError)(event.error));
    }
    events.push(event);
    viewer.hear(event);
    notifier.hear(event);
    launches.hear(event);
  };
  const context: TuiContext = {
    store,
    send,
    services: new ComposerTasks(store, screen, openServices),
    finder: new FinderSearch(store, openHistory, installedAgents),
    viewer,
    // The whole process group, as the terminal itself would have done outside raw mode.
    suspend: () => void screen.suspend(async () => process.kill(0, 'SIGTSTP')).catch(fail),
    quit() {
      leaving = hasWork(store.getState().view) ? 'stop' : 'detach';
      exit(0);
    },
  };

  const stopWatching = watchEndings(streams, { exit, fail, isSuspended: () => screen.isSuspended });
  const stops = PANELS.map((panel) => panel.start?.(context));
  try {
    if (findsSession) {
      store.setState({ draft: draftOf(prompt ?? draft) });
      context.finder.open('');
    }
    screen.open();
    if (!findsSession && prompt?.trim()) submit(context, prompt, 'next-step');
    if (!findsSession && draft) store.setState({ draft: draftOf(draft) });
    // Keys typed ahead are echoed before loading the link takes the thread.
    agent
      .open(async () =>
        (await nextTurn().then(openSessions)).link(target, emit, { questions: true, terminal: true }),
      )
      .catch(fail);
    context.services.start();
    return await ended;
  } finally {
    try {
      for (const stop of stops) stop?.();
      notifier.dismiss();
      viewer.close();
      events.close();
    } finally {
      screen.close();
      await Promise.all([
        launches.close(),
        agent.leave(leaving),
        context.finder.close(),
        context.services.close(),
      ]).finally(stopWatching);
    }
  }
}
