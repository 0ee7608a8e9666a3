import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Agent, EventSink, Terminal } from '../protocol/agent.ts';
import type { Command } from '../protocol/command.ts';
import type { History } from '../protocol/history.ts';
import { AgentLink } from './agent-link.ts';
import { submit } from './controls/composer.ts';
import type { Context } from './controls/context.ts';
import { guardApprovals } from './controls/dialog.ts';
import { Finder } from './controls/finder.ts';
import { routeKey } from './controls/router.ts';
import { watchEndings } from './endings.ts';
import { draftOf } from './input/draft.ts';
import { Screen, sizeOf, type Streams } from './screen.tsx';
import { Feed } from './state/feed.ts';
import { createTuiStore } from './state/store.ts';
import { helpRows } from './views/help.ts';

export interface TuiOptions {
  /** Called once the first frame is drawn and keys are being read. */
  openAgent: (emit: EventSink, terminal: Terminal) => Promise<Agent>;
  /** Called when the finder is first opened. */
  openHistory: () => Promise<History>;
  /** The agents that a session can be handed to. Called each time the finder is opened. */
  installedAgents: () => Promise<string[]>;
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
  openAgent,
  openHistory,
  installedAgents,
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

  const store = createTuiStore(sizeOf(streams.stdout));
  const feed = new Feed(store);
  const agent = new AgentLink();
  const send = (command: Command): void => agent.send(command);
  const screen = new Screen(store, streams, {
    onKey: (key) => routeKey(context, key),
    onResize: () => feed.flush(),
    onError: fail,
  });
  const context: Context = {
    store,
    send,
    finder: new Finder(store, openHistory, installedAgents),
    showHelp: () => feed.print(helpRows(store.getState())),
    // The whole process group, as the terminal itself would have done outside raw mode.
    suspend: () => void screen.lend(async () => process.kill(0, 'SIGTSTP')).catch(fail),
    quit: () => exit(0),
  };

  const stopWatching = watchEndings(streams, { exit, fail, isLent: () => screen.isLent });
  const stopGuarding = guardApprovals(context);
  try {
    if (findsSession) {
      store.setState({ draft: draftOf(prompt ?? draft) });
      context.finder.open('');
    }
    screen.open();
    if (!findsSession && prompt?.trim()) submit(context, prompt, 'next-step');
    if (!findsSession && draft) store.setState({ draft: draftOf(draft) });
    // Keys typed ahead are echoed before loading the engine takes the thread.
    agent.open(() => nextTurn().then(() => openAgent((event) => feed.push(event), screen))).catch(fail);
    return await ended;
  } finally {
    try {
      stopGuarding();
      feed.close();
    } finally {
      screen.close();
      await Promise.all([agent.close(), context.finder.close()]).finally(stopWatching);
    }
  }
}
