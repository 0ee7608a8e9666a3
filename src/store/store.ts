import { randomUUID } from 'node:crypto';
import { UsageError, UserError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import { SqliteConnection } from './connection.ts';
import { InboxTable } from './inbox-table.ts';
import { ItemTable } from './item-table.ts';
import { MailLog } from './outbox-table.ts';
import { timeAfterAllSessions } from './recency.ts';
import { isLocked, lockFileOf, lockSession, type SessionLock } from './session-lock.ts';
import { type SessionHeader, SessionRecord } from './session-record.ts';

interface NewSession {
  workspace: string;
  agent: string;
  id?: string;
  parentId?: string;
}

/** Another process is the session's writer. */
export class SessionBusyError extends UserError {
  readonly sessionId: string;

  constructor(sessionId: string) {
    super(
      `Session ${sessionId.slice(0, 8)} is open in another baton. Quit that one, or add --fork to go on in a copy.`,
    );
    this.sessionId = sessionId;
  }
}

/** The slot that names where a conversation can be read in full. A fork inherits it. */
export const ORIGIN_SLOT = 'origin';

/** The slot that tells a session's workspace under any name. */
export const FOLDER_SLOT = 'folder-identity';

/** The slot of a session in a worktree: its `name`, and the project's `folder` that the workspace stands for. */
export const WORKTREE_SLOT = 'worktree';

/** The slot of a session at a usage limit. Its `home` is the agent that takes over again after the reset. */
export const FAILOVER_SLOT = 'failover';

/** Who stands in, and for whom. Without these, a copy would stay with the stand-in, or go to another model. */
const STAND_IN_SLOTS = [FAILOVER_SLOT, 'model-stand-in'];

/** What the user chose for a session, which holds wherever in the conversation they go back to. */
const CHOICE_SLOTS = ['model', 'vendor-model', 'allowed', ...STAND_IN_SLOTS];

const HEADERS = 'SELECT id, agent, workspace, title, updated_at AS updatedAt FROM sessions';

/** baton's own sessions. */
export class Store {
  readonly #connection: SqliteConnection;
  readonly #file: string;

  constructor(file: string) {
    this.#connection = new SqliteConnection(file);
    this.#file = file;
  }

  create(session: NewSession): SessionRecord {
    return this.open(this.#connection.atomically(() => this.#insert(session, '')));
  }

  isSubAgent(id: string): boolean {
    return this.#connection.get(`${HEADERS} WHERE id = ? AND parent_id IS NOT NULL`, id) !== undefined;
  }

  /** Takes any unique prefix of the id. */
  open(id: string): SessionRecord {
    const header = this.header(id);
    const record = new SessionRecord(this.#connection, header, this.#lock(header.id));
    try {
      record.setAsideDamagedMessages();
    } catch (error) {
      record.close();
      throw error;
    }
    return record;
  }

  /** A new session with the same transcript. Waiting messages and background work stay with the original. */
  fork(id: string, title?: string): SessionRecord {
    const original = this.header(id);
    return this.#copy(original, title ?? `${original.title} (fork)`, [ORIGIN_SLOT, ...STAND_IN_SLOTS]);
  }

  /** A new session with the transcript up to an item, and the user's choices. */
  branch(id: string, beforeItem: string, title: string): SessionRecord {
    return this.#copy(this.header(id), title, CHOICE_SLOTS, beforeItem);
  }

  /** Reads a session that another may be writing. One that does not exist is empty. */
  peek(id: string): { items: Pick<ItemTable, 'last' | 'from'>; inbox: Pick<InboxTable, 'pending'> } {
    return { items: new ItemTable(this.#connection, id), inbox: new InboxTable(this.#connection, id) };
  }

  mailOf(id: string): MailLog {
    return new MailLog(this.#connection, id);
  }

  /** Whether some process has the session open. */
  isOpen(id: string): boolean {
    return isLocked(lockFileOf(this.#file, id));
  }

  has(id: string): boolean {
    return this.#connection.get(`${HEADERS} WHERE id = ?`, id) !== undefined;
  }

  /** Takes any unique prefix of the id. */
  header(id: string): SessionHeader {
    // A script's `"$id"` is empty after a failure, and every id starts with that.
    if (id === '')
      throw new UsageError('The session id is empty. Give an id from `baton ps` or `baton find`.');
    const sql = `${HEADERS} WHERE substr(id, 1, ?) = ? LIMIT 2`;
    const [header, another] = this.#connection.all<SessionHeader>(sql, id.length, id);
    if (!header) {
      throw new UsageError(`No baton session has the id "${oneLine(id)}". \`baton find\` lists them.`);
    }
    if (another) throw new UsageError(`Several sessions start with "${oneLine(id)}". Give more of the id.`);
    return header;
  }

  /** The agent whose session it is, even while another stands in at a usage limit. */
  homeAgent({ id, agent }: Pick<SessionHeader, 'id' | 'agent'>): string {
    const sql = `SELECT value ->> '$.home' AS home FROM slots WHERE session_id = ? AND key = ? AND json_valid(value)`;
    return this.#connection.get<{ home: string | null }>(sql, id, FAILOVER_SLOT)?.home ?? agent;
  }

  /** The other agent's session that baton drove in the one session whose id starts with `prefix`. */
  drivenBy(prefix: string): { agent: string; id: string } | undefined {
    const sql = `
      SELECT agent, value ->> '$' AS id FROM sessions JOIN slots ON session_id = sessions.id AND key = 'vendor-session'
      WHERE substr(sessions.id, 1, ?) = ? AND json_valid(value) LIMIT 2`;
    const [driven, another] = this.#connection.all<{ agent: string; id: string }>(sql, prefix.length, prefix);
    return another ? undefined : driven;
  }

  /** The user's session in which baton drove this session of another agent's. */
  driving({ agent, id }: { agent: string; id: string }): SessionHeader | undefined {
    const sql = `
      ${HEADERS} JOIN slots ON session_id = id AND key = iif(agent = ?, '', ?) || 'vendor-session'
      WHERE value = ? AND parent_id IS NULL`;
    return this.#connection.get<SessionHeader>(sql, agent, `away:${agent}:`, JSON.stringify(id));
  }

  /** The user's own conversations in a workspace and its worktrees, or in the one worktree named, latest first. */
  recent(workspace: string, limit: number, worktree?: string): SessionHeader[] {
    const sql = `
      ${HEADERS} WHERE parent_id IS NULL AND title != '' AND (workspace = ? OR id IN (
        SELECT session_id FROM slots WHERE key = '${WORKTREE_SLOT}' AND json_valid(value)
        AND value ->> 'folder' = ? AND value ->> 'name' = coalesce(?, value ->> 'name')))
      ORDER BY updated_at DESC, rowid DESC LIMIT ?`;
    return this.#connection.all<SessionHeader>(
      sql,
      worktree ? null : workspace,
      workspace,
      worktree ?? null,
      limit,
    );
  }

  /** The ids of the sessions that some process has open in a folder or below it. */
  openWithin(folder: string): string[] {
    const headers = this.#connection.all<SessionHeader>(
      `${HEADERS} WHERE instr(workspace || '/', ?) = 1`,
      `${folder}/`,
    );
    return headers.map(({ id }) => id).filter((id) => this.isOpen(id));
  }

  /** The user's own conversations anywhere, latest first. */
  latest(limit: number): SessionHeader[] {
    const sql = `${HEADERS} WHERE parent_id IS NULL AND title != '' ORDER BY updated_at DESC LIMIT ?`;
    return this.#connection.all<SessionHeader>(sql, limit);
  }

  /** The user's own conversations in the folder with that identity, whatever it was called, latest first. */
  inFolder(identity: string): SessionHeader[] {
    const sql = `
      ${HEADERS} JOIN slots ON session_id = id AND key = ?
      WHERE value = ? AND parent_id IS NULL AND title != '' ORDER BY updated_at DESC`;
    return this.#connection.all<SessionHeader>(sql, FOLDER_SLOT, JSON.stringify(identity));
  }

  close(): void {
    this.#connection.close();
  }

  #copy(
    { id, agent, workspace }: SessionHeader,
    title: string,
    slots: string[],
    beforeItem?: string,
  ): SessionRecord {
    return this.#connection.atomically(() => {
      const copy = this.#insert({ agent, workspace }, title);
      const items = `
        INSERT INTO items (session_id, id, type, body) SELECT ?, id, type, body FROM items WHERE session_id = ?
        AND (? IS NULL OR seq < (SELECT seq FROM items WHERE session_id = ? AND id = ?)) ORDER BY seq`;
      this.#connection.run(items, copy, id, beforeItem ?? null, id, beforeItem ?? null);
      const slot = 'INSERT INTO slots SELECT ?, key, value FROM slots WHERE session_id = ? AND key = ?';
      for (const key of slots) this.#connection.run(slot, copy, id, key);
      const record = this.open(copy);
      record.forked = true;
      return record;
    });
  }

  #insert({ id = randomUUID(), parentId, agent, workspace }: NewSession, title: string): string {
    const now = Date.now();
    const updatedAt = timeAfterAllSessions(this.#connection);
    const sql = `
      INSERT INTO sessions (id, parent_id, agent, workspace, title, created_at, updated_at)
      VALUES (?, ?, ?, ?, ?, ?, ?)`;
    this.#connection.run(sql, id, parentId ?? null, agent, workspace, title, now, updatedAt);
    return id;
  }

  #lock(id: string): SessionLock {
    const lock = lockSession(lockFileOf(this.#file, id));
    if (!lock) throw new SessionBusyError(id);
    return lock;
  }
}
