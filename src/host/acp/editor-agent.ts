import {
  type InitializeRequest,
  type InitializeResponse,
  type ListSessionsRequest,
  type ListSessionsResponse,
  type LoadSessionResponse,
  type NewSessionRequest,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  RequestError,
  type ResumeSessionRequest,
} from '@agentclientprotocol/sdk';
import manifest from '../../../package.json' with { type: 'json' };
import { locatePaths, type Paths } from '../../config/paths.ts';
import { projectOf, readTrust } from '../../config/trusted-folders.ts';
import { originOf } from '../../config/worktree-records.ts';
import type { Sessions } from '../../protocol/live.ts';
import { runFlags } from '../../protocol/run-flags.ts';
import type { SessionFlags, SessionTarget } from '../../protocol/target.ts';
import { Store } from '../../store/store.ts';
import { UsageError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { liveSessions } from '../sessions.ts';
import type { Editor } from './questions.ts';
import { EditorSession } from './session.ts';
import { earlierTarget, newTarget, workspaceAt } from './targets.ts';

const PAGE = 100;
const NOT_FOUND = -32002;

/** baton as one editor sees it: the sessions that it has open, and those that it could. */
export class EditorAgent {
  readonly #editor: Editor;
  readonly #flags: SessionFlags;
  readonly #paths: Paths;
  readonly #live: Sessions;
  readonly #open = new Map<string, EditorSession>();

  constructor(editor: Editor, flags: SessionFlags, env: NodeJS.ProcessEnv) {
    this.#editor = editor;
    this.#flags = flags;
    this.#paths = locatePaths(env);
    this.#live = liveSessions(env);
  }

  initialize({ clientCapabilities }: InitializeRequest): InitializeResponse {
    this.#editor.hasForms = Boolean(clientCapabilities?.elicitation?.form);
    return {
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: 'baton', version: manifest.version },
      authMethods: [],
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { image: true, embeddedContext: true },
        mcpCapabilities: { http: true, sse: true },
        sessionCapabilities: { list: {}, resume: {}, close: {} },
      },
    };
  }

  async create({ cwd, mcpServers }: NewSessionRequest): Promise<NewSessionResponse> {
    const session = this.#join(newTarget(this.#flags, await workspaceAt(cwd), mcpServers));
    const { id, workspace } = await session.opened;
    this.#open.set(id, session);
    follow(session, await this.#trustNotes(workspace));
    return { sessionId: id, modes: session.modes };
  }

  async reopen(
    request: ResumeSessionRequest,
    { replays }: { replays: boolean },
  ): Promise<LoadSessionResponse> {
    const { sessionId, cwd } = request;
    const folder = await workspaceAt(cwd);
    const { session, notes } = this.#open.has(sessionId)
      ? { session: this.session(sessionId), notes: [] }
      : await this.#joinEarlier(request);
    const { workspace } = await session.opened;
    if (workspace !== folder) notes.push(`This session works in ${workspace}.`);
    notes.push(...(await this.#trustNotes(workspace)));
    if (replays) session.replay((id) => this.#read((store) => store.peek(id).items.from()));
    else session.skipHistory();
    follow(session, notes);
    return { modes: session.modes };
  }

  async list({ cwd, cursor }: ListSessionsRequest): Promise<ListSessionsResponse> {
    if (cursor && !/^\d{1,9}$/.test(cursor)) throw new UsageError('That cursor is not one of baton’s.');
    const folder = cwd ? await workspaceAt(cwd) : undefined;
    const start = Number(cursor ?? 0);
    const end = start + PAGE;
    const headers = this.#read((store) => (folder ? store.recent(folder, end + 1) : store.latest(end + 1)));
    return {
      sessions: headers.slice(start, end).map(({ id, title, workspace, updatedAt }) => ({
        sessionId: id,
        // The editor may know the folder by a link, and the session may be in one of its worktrees.
        cwd: cwd || workspace,
        title,
        updatedAt: new Date(updatedAt).toISOString(),
      })),
      ...(headers.length > end && { nextCursor: String(end) }),
    };
  }

  session(id: string): EditorSession {
    const session = this.#open.get(id);
    if (session) return session;
    throw new RequestError(
      NOT_FOUND,
      `The session "${oneLine(id)}" is not open. Load it, or start a new one.`,
    );
  }

  async cancel(id: string): Promise<void> {
    await this.#open.get(id)?.cancel();
  }

  async close(id: string): Promise<void> {
    const session = this.session(id);
    this.#open.delete(id);
    await session.close();
  }

  /** The editor has gone. As when a terminal closes, a session goes on only while it has work. */
  async hangUp(): Promise<void> {
    await Promise.all([...this.#open.values()].map((session) => session.leave('hang-up')));
  }

  async #joinEarlier({
    sessionId: id,
    mcpServers = [],
  }: ResumeSessionRequest): Promise<{ session: EditorSession; notes: string[] }> {
    const { agent, wasLive } = this.#read((store) => {
      if (!store.has(id)) throw new RequestError(NOT_FOUND, `No baton session has the id "${oneLine(id)}".`);
      return { agent: store.homeAgent(store.header(id)), wasLive: store.isOpen(id) };
    });
    const target = earlierTarget(this.#flags, { id, agent }, mcpServers);
    const session = this.#join(target);
    this.#open.set(id, session);
    await session.opened.catch((error: unknown) => {
      this.#open.delete(id);
      throw error;
    });
    const kept =
      'This session was running already, so it keeps the rules and MCP servers that it was started with.';
    return { session, notes: wasLive && runFlags(target.flags) ? [kept] : [] };
  }

  /** The flag sits in settings that hold for every folder that the editor opens, so it does not follow `cwd`. */
  async #trustNotes(workspace: string): Promise<string[]> {
    if (!this.#flags.trust) return [];
    const [meant, project] = await Promise.all([
      projectOf(process.cwd()),
      projectOf(originOf(this.#paths, workspace)),
    ]);
    if (project === meant || (await readTrust(this.#paths, project))) return [];
    return [`--trust covers only ${meant}, where baton was started. Use /trust for this folder.`];
  }

  #join(target: SessionTarget): EditorSession {
    return new EditorSession({ editor: this.#editor, sessions: this.#live, target, home: this.#paths.home });
  }

  #read<Value>(read: (store: Store) => Value): Value {
    const store = new Store(this.#paths.sessionsDb);
    try {
      return read(store);
    } finally {
      store.close();
    }
  }
}

/** After the response. */
function follow(session: EditorSession, notes: string[]): void {
  setImmediate(() => {
    session.follow();
    for (const note of notes) session.say(note);
  });
}
