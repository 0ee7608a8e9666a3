import { realpath } from 'node:fs/promises';
import { openSettings } from '../../../config/live-settings.ts';
import { locatePaths } from '../../../config/paths.ts';
import type { Settings } from '../../../config/settings.ts';
import { isAsStrict } from '../../../config/trust.ts';
import { projectOf } from '../../../config/trusted-folders.ts';
import { Registry } from '../../../host/registry.ts';
import { Policy } from '../../../permissions/policy.ts';
import type { ApprovalMode, SessionInfo } from '../../../protocol/event.ts';
import type { Message } from '../../../protocol/inbox.ts';
import type { SessionFlags, SessionTarget } from '../../../protocol/target.ts';
import { UserError } from '../../../system/errors.ts';
import { oneLine, withoutMentions } from '../../../system/text.ts';
import { storedSession } from '../../headless/last-answer.ts';
import { withClient } from '../../headless/script-client.ts';

/** With the time that leaving a silent host takes, still under a client's minute. */
const DELIVERY_MS = 40_000;
const MAX_LIVE = 16;
const SENDER = 'another agent';

/** The settings that hold in this folder under the server's flags. */
export async function serverSettings(flags: SessionFlags): Promise<Settings> {
  const { env } = process;
  const workspace = process.cwd();
  const { allow, deny, baseUrl } = flags;
  const live = await openSettings({
    flags: { allow, deny, baseUrl, approval: flags.yolo ? 'auto' : flags.approval },
    env,
    paths: locatePaths(env),
    workspace,
    trustedProject: flags.trust ? await projectOf(workspace) : undefined,
  });
  return live.settings;
}

/**
 * Starts and messages sessions for an MCP client, which gets no more than the server was started with: one folder, a
 * mode and rules. It sends nothing but messages, so it can answer no question and run no command.
 */
export class Caller {
  readonly mode: ApprovalMode;
  readonly #flags: SessionFlags;
  readonly #ownAgent: string;
  /** The sessions that it started, each with the mode that it asked for. */
  readonly #started = new Map<string, ApprovalMode>();
  #starting = 0;

  constructor(flags: SessionFlags, { approval, agent }: Settings) {
    this.mode = approval;
    this.#flags = flags;
    this.#ownAgent = (flags.agent ?? (flags.baseUrl ? 'baton' : agent)).trim().toLowerCase();
  }

  async start(text: string, agent = this.#ownAgent, approval = this.mode): Promise<SessionInfo> {
    if (!isAsStrict(approval, this.mode))
      throw new UserError(`You are limited to ${this.mode} mode, and ${approval} can do more. Leave it out.`);
    const live = new Registry(locatePaths(process.env)).live().filter(({ id }) => this.#started.has(id));
    if (live.length + this.#starting >= MAX_LIVE)
      throw new UserError(`${MAX_LIVE} of your sessions are live. Wait for one to finish first.`);
    this.#starting++;
    try {
      const flags = { ...this.#flagsFor(agent), agent, approval };
      const info = await this.#deliver({ flags }, agent, { text, when: 'next-step' });
      this.#started.set(info.id, approval);
      return info;
    } finally {
      this.#starting--;
    }
  }

  /** Starts a host for a session that has none. */
  async send(given: string, message: Pick<Message, 'text' | 'when'>): Promise<SessionInfo> {
    const { id, isSubAgent, workspace, agent } = await storedSession(given);
    if (isSubAgent) throw new UserError('That is a sub-agent, which only its parent can message.');
    // Not even a sub-folder, where the paths in rules would mean other files.
    if ((await realpath(workspace).catch(() => workspace)) !== process.cwd())
      throw new UserError(`That session works in ${workspace}, and you are limited to ${process.cwd()}.`);
    const { yolo, approval } = this.#flags;
    const flags = {
      ...this.#flagsFor(agent),
      resume: id,
      approval: this.#started.get(id) ?? (yolo ? 'auto' : approval),
    };
    return this.#deliver({ flags, carriesFlags: true, continuesRun: true }, agent, message);
  }

  #flagsFor(agent: string): SessionFlags {
    const { allow, deny, trust, model, baseUrl } = this.#flags;
    return { allow, deny, trust, ...(agent === this.#ownAgent && { model, baseUrl }) };
  }

  async #deliver(
    target: SessionTarget,
    agent: string,
    { text, when }: Pick<Message, 'text' | 'when'>,
  ): Promise<SessionInfo> {
    // Read anew, as the session does, since the user may have changed a rule.
    const { permissions: rules } = await serverSettings(this.#flags);
    this.#checkAgent(agent, rules);
    const { resume } = target.flags;
    const limit = { approval: this.mode, rules, startedSession: this.#started.has(String(resume)) };
    // Behind this line a /command is text to every agent. Some read an @file without asking, so none is left.
    const message = {
      text: `[From ${SENDER}, through MCP]\n${withoutMentions(text)}`,
      title: oneLine(text),
      from: SENDER,
      when,
    };
    return withClient(
      target,
      async (client) => {
        const { approval } = await client.opened();
        // The session checks the whole limit, unless it still runs a baton that knows of none.
        if (!isAsStrict(approval, this.mode))
          throw new UserError(
            `Not sent: that session runs in ${approval} mode, and you are limited to ${this.mode}.`,
          );
        await client.send(message, limit);
        return client.opened();
      },
      AbortSignal.timeout(DELIVERY_MS),
    );
  }

  /** Another vendor's agent has rules of its own, and gaps in what it asks. So it takes what a sub-agent would. */
  #checkAgent(agent: string, rules: Settings['permissions']): void {
    if (agent === 'baton' || agent === this.#ownAgent) return;
    const folders = { workspace: process.cwd(), home: locatePaths(process.env).home, own: [] };
    const call = { tool: 'agent_spawn', effect: 'execute' as const, subject: agent, targets: [] };
    if (new Policy({ mode: this.mode, rules, folders }).decide(call).type === 'allow') return;
    const name = oneLine(agent, 40);
    throw new UserError(
      `You may not use ${name}. The user can allow it by starting this server with --allow 'agent_spawn(${name})', unless plan mode or a rule forbids it.`,
    );
  }
}
