import type { EventSink } from '../protocol/agent.ts';
import type { ComposerServices } from '../protocol/composer-services.ts';
import type { History } from '../protocol/history.ts';
import type { LeaveKind, Sessions } from '../protocol/live.ts';
import type { SessionTarget } from '../protocol/target.ts';
import { PANELS } from './layout.tsx';
import { showNeedsInTitle, startNotes } from './attention.ts';
import type { TuiContext } from './bindings.ts';
import { CurrentSession } from './current-session.ts';
import { watchEndings } from './endings.ts';
import { draftOf } from './input/draft.ts';
import { Launches, type RunLaunch } from './launches.ts';
import { farewell, quit } from './leaving.ts';
import { notification, type NotificationMode, Notifier } from './notifier.ts';
import { submit } from './panels/composer/actions.ts';
import { ComposerTasks } from './panels/composer/tasks.ts';
import { DashboardLinks } from './panels/dashboard/links.ts';
import { FinderSearch } from './panels/finder/search.ts';
import { routeKey } from './router.ts';
import { Screen, sizeOf, type Streams } from './screen.ts';
import { showError, until } from './state.ts';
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
  /** The agents that can answer a session. Called each time the dashboard is opened. */
  answeringAgents: () => Promise<string[]>;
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
  /** Starts in the dashboard, and joins no session until one is picked. */
  startsInDashboard?: boolean;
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
  answeringAgents,
  notificationMode = async () => 'auto',
  env = {},
  prompt,
  draft = '',
  findsSession = false,
  startsInDashboard = false,
  streams = process,
}: TuiOptions): Promise<number> {
  const { promise: ended, resolve: exit, reject: fail } = Promise.withResolvers<number>();
  /** Unless the user says otherwise, as when a signal ends the interface. */
  let leaving: LeaveKind = 'hang-up';

  detectLinks(env);
  const store = createTuiStore(sizeOf(streams.stdout));
  const events = new EventBatcher(store);
  let opening: Promise<Sessions> | undefined;
  const sessions = (): Promise<Sessions> => (opening ??= openSessions());
  const session = new CurrentSession(store, target, {
    connect: async (to) => (await sessions()).link(to, emit, { questions: true, terminal: true }),
    onStopped: () => context.leave('detach'),
  });
  const dashboard = new DashboardLinks(store, { sessions, agents: answeringAgents, flags: target.flags });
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
  const launches = new Launches(screen, runLaunch, session.send);
  const emit: EventSink = (event) => {
    const failure = session.startFailure(event);
    if (failure) return fail(failure);
    events.push(event);
    viewer.hear(event);
    notifier.hear(event);
    launches.hear(event);
    for (const panel of PANELS) panel.hear?.(context, event);
    session.hear(event);
  };
  const context: TuiContext = {
    store,
    send: session.send,
    dashboard,
    services: new ComposerTasks(store, screen, openServices),
    finder: new FinderSearch(store, openHistory, installedAgents),
    viewer,
    // The whole process group, as the terminal itself would have done outside raw mode.
    suspend: () => void screen.suspend(async () => process.kill(0, 'SIGTSTP')).catch(fail),
    goTo: session.goTo,
    quit: () => quit(context),
    leave(how) {
      leaving = how;
      exit(0);
    },
  };

  /** Waits until the first session is on screen, so that listing the others never delays it. */
  async function watchOtherSessions(): Promise<void> {
    await until(store, ({ view, overlay }) => Boolean(view.info ?? overlay?.type === 'dashboard'));
    await dashboard.watch();
    if (startsInDashboard || target.machine) return;
    const cutOff = await (await sessions()).cutOff(store.getState().view.info?.workspace ?? '');
    await until(store, (state) => state.sessions !== undefined);
    events.print(startNotes(store.getState(), cutOff));
  }

  const stopWatching = watchEndings(streams, { exit, fail, isSuspended: () => screen.isSuspended });
  const stops = [
    ...PANELS.map((panel) => panel.start?.(context)),
    showNeedsInTitle(store, (text) => streams.stdout.write(text)),
  ];
  try {
    store.setState({ machine: target.machine, isDetached: startsInDashboard });
    if (startsInDashboard) dashboard.open();
    if (findsSession) {
      store.setState({ draft: draftOf(prompt ?? draft) });
      context.finder.open('');
    }
    const opened = screen.open();
    if (!findsSession && prompt?.trim()) submit(context, prompt, 'next-step');
    if (!findsSession && draft) store.setState({ draft: draftOf(draft) });
    // A failure meanwhile is thrown below.
    ended.catch(() => {});
    await opened;
    if (!startsInDashboard) session.start();
    watchOtherSessions().catch((error: unknown) => showError(store, error));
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
      const goodbye = Promise.all([session.leave(leaving), dashboard.close()]).then(([left, replies]) => {
        const text = farewell(store.getState(), { ...left, unsent: [...left.unsent, ...replies] });
        // Awaited, so that a terminal that has gone fails while that is still expected.
        return text && new Promise((written) => streams.stdout.write(text, () => setImmediate(written)));
      });
      await Promise.all([
        launches.close(),
        goodbye,
        context.finder.close(),
        context.services.close(),
      ]).finally(stopWatching);
    }
  }
}
