import { z } from 'zod';
import type { ChildSessions, Where } from '../../protocol/child-sessions.ts';
import { UserError } from '../../system/errors.ts';
import type { Feature, SlashCommand } from '../../protocol/feature.ts';
import type { History, TakeoverRequest } from '../../protocol/history.ts';
import { resolveSession } from '../../index/session-ref.ts';
import { defineTool } from '../../tools/define-tool.ts';
import { titled } from '../../tools/title.ts';
import type { TakeoverContext } from './takeover.ts';

const SHOWN_ITEMS = 60;
/** A sub-agent's handle or a member's `name@team`, and perhaps where to open it. */
const CHILD = /^(\S+#\d+|[^\s:@]+@[^\s:@]+)(\s+terminal)?$/;

interface TakeoverOptions extends Omit<TakeoverContext, 'history'> {
  history(): Promise<History>;
}

export interface TakeoverFeature extends Feature {
  takeOver(request: TakeoverRequest): Promise<void>;
  children: ChildSessions;
}

/** The `session_takeover` tool, and takeovers asked for by the finder or a command. Their code is loaded at the first use. */
export function takeoverFeature(options: TakeoverOptions): TakeoverFeature {
  let busy = false;

  const context = async (): Promise<TakeoverContext> => ({
    ...options,
    history: await options.history(),
    terminal: options.terminal?.isAttached() ? options.terminal : undefined,
  });

  /** A second Enter in the finder must not put two programs on one terminal. */
  async function alone<Result>(act: () => Promise<Result>): Promise<Result> {
    if (busy) throw new UserError('Another takeover is under way. Finish that one first.');
    busy = true;
    try {
      return await act();
    } finally {
      busy = false;
    }
  }

  const takeOver = (request: TakeoverRequest): Promise<void> =>
    alone(async () => (await import('./takeover.ts')).takeOverForUser(request, await context()));

  const children: ChildSessions = {
    read(id) {
      const { items, inbox } = options.store().peek(id);
      const unconfirmed = inbox.pending().filter(({ state }) => state === 'unconfirmed');
      return { items: items.last(SHOWN_ITEMS), unconfirmed };
    },
    async prepareTakeover(child, where) {
      const open = await (await import('./child-takeover.ts')).prepareTakeover(child, where, await context());
      return where === 'terminal' ? open : (opened, signal) => alone(() => open(opened, signal));
    },
    awaitReturn: async (child, since, signal) =>
      (await import('./child-takeover.ts')).awaitReturn(child, since, await context(), signal),
  };

  const tool = defineTool({
    name: 'session_takeover',
    description: 'Open a past session in its own agent for the user, if they ask. Returns what they added.',
    schema: z.object({
      agent: z.string(),
      session_id: z.string(),
      workspace: z.string().optional(),
      where: z.enum(['in_app', 'terminal']).optional().describe('terminal: a new pane'),
    }),
    effect: 'internal',
    run: ({ session_id: id, ...rest }, { signal }) =>
      alone(async () =>
        (await import('./takeover.ts')).takeOverForModel({ id, ...rest }, await context(), signal),
      ),
    title: ({ agent, session_id: id }, result) => titled(`${agent}:${id.slice(0, 13)}`, result?.summary),
  });

  return { takeOver, children, tools: () => [tool] };
}

interface TakeoverCommandOptions extends Pick<TakeoverOptions, 'host' | 'history'> {
  takeover: TakeoverFeature;
  takeOverChild(handle: string, where: Where): Promise<void>;
  /** Frees the session of the other vendor's agent that answers here. Absent when baton itself answers. */
  releaseOwn?(use: (signal: AbortSignal) => Promise<void>): Promise<void>;
}

/** `/takeover`, which opens a sub-agent, a past session, or this session in its own agent's interface. */
export function takeoverCommand({
  host,
  history,
  takeover,
  takeOverChild,
  releaseOwn,
}: TakeoverCommandOptions): SlashCommand {
  async function takeOverOwn(): Promise<void> {
    if (!releaseOwn) throw new UserError('This session is already in its own interface.');
    const { id: sessionId, agent, vendorSession, workspace } = host.info;
    const open = await takeover.children.prepareTakeover(
      { handle: agent, sessionId, agent, vendorSession, workspace },
      'in_app',
    );
    await releaseOwn(async (signal) => host.tell((await open(() => {}, signal)).line));
  }

  return {
    name: 'takeover',
    summary: 'Resume a sub-agent or a past session here',
    argument: '[handle|agent:id]',
    async run(name) {
      if (name === 'here') return takeOverOwn();
      const [, handle, elsewhere] = CHILD.exec(name) ?? [];
      if (handle) return takeOverChild(handle, elsewhere ? 'terminal' : 'in_app');
      const { agent, id } = await resolveSession(await history(), name);
      const isOwn = agent === host.info.agent && id === host.info.vendorSession;
      await (isOwn ? takeOverOwn() : takeover.takeOver({ agent, id }));
    },
  };
}
