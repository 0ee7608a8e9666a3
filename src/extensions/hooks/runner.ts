import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Hook, HookEvent } from './load.ts';
import { messageOf } from '../../system/errors.ts';
import type { AgentEvent } from '../../protocol/event.ts';
import type { Feature, SessionHost, TurnContext } from '../../protocol/feature.ts';
import { clipMiddle, oneLine, tagged } from '../../system/text.ts';
import { PERMISSION_MODES } from './dialect.ts';
import { type HookReply, runHook } from './run-hook.ts';
import type { TranscriptFile } from './transcript-file.ts';

/** The most characters that one event's hooks pass on, in each of their texts. */
const MAX_TEXT = 10_000;
const STRICTEST_FIRST = ['deny', 'ask', 'allow'] as const;
/** How long the end of a session waits for `async` hooks. */
const GRACE_MS = 2000;

export interface HookOptions {
  host: SessionHost;
  /** Asked each time, since trust can change. */
  hooks(): Hook[];
  env: Record<string, string>;
  /** The repository's root. */
  project: string;
  transcript: TranscriptFile;
}

/** Runs an event's hooks side by side, and makes one reply of theirs. A failure is a warning and blocks nothing. */
export class HookRunner implements Feature {
  readonly #options: HookOptions;
  readonly #background = new Set<Promise<unknown>>();
  readonly #closed = new AbortController();
  readonly #toldOnce = new Set<string>();

  constructor(options: HookOptions) {
    this.#options = options;
  }

  observe(event: AgentEvent): void {
    if (event.type === 'item') this.#options.transcript.add(event.item);
  }

  async close(): Promise<void> {
    await Promise.race([Promise.all(this.#background), sleep(GRACE_MS, undefined, { ref: false })]);
    this.#closed.abort();
    await Promise.all(this.#background);
  }

  /** Without those that the answering agent runs itself, or copies of them. Without `subjects`, matchers do not apply. */
  matching(event: HookEvent, subjects?: string[]): Hook[] {
    const matches = ({ matcher }: Hook): boolean =>
      !matcher || !subjects || subjects.some((subject) => matcher.test(subject));
    const hooks = this.#options.hooks().filter((hook) => hook.event === event && matches(hook));
    const theirs = hooks.filter(({ runBy }) => runBy === this.#options.host.info.agent);
    return hooks.filter((hook) => !theirs.some(({ id }) => id === hook.id));
  }

  /** Identical hooks run once. */
  async run(hooks: Hook[], input: Record<string, unknown>, signal: AbortSignal): Promise<HookReply> {
    // One that is waited for can do all that its `async` twin can, so it comes last and wins.
    const ordered = hooks.toSorted((a, b) => Number(b.async) - Number(a.async));
    const distinct = [...new Map(ordered.map((hook) => [hook.id, hook])).values()];
    for (const hook of distinct) if (hook.async) this.#runInBackground(hook, input);
    const replies = await Promise.all(
      distinct.filter((hook) => !hook.async).map((hook) => this.#runOne(hook, input, signal)),
    );
    const decision = STRICTEST_FIRST.find((each) => replies.some((reply) => reply.decision === each));
    const deciding = replies.filter((reply) => reply.decision === decision);
    return {
      decision,
      reason: joinTexts(deciding.map((reply) => reply.reason)),
      updatedInput: replies.findLast((reply) => reply.updatedInput)?.updatedInput,
      context: joinTexts(replies.map((reply) => reply.context)),
      halt: joinTexts(replies.map((reply) => reply.halt)),
    };
  }

  /** For an event that has already happened, so that no hook can object to it. */
  async announce(hooks: Hook[], input: Record<string, unknown>, signal: AbortSignal): Promise<HookReply> {
    const reply = await this.run(hooks, input, signal);
    if (reply.decision === 'deny' || reply.halt) {
      const text = `A ${hooks[0]?.event} hook failed: ${reply.reason ?? reply.halt ?? 'it gave no reason.'}`;
      this.#options.host.tell(text, { level: 'warning' });
    }
    return reply;
  }

  /** Gives a hook's output to the model through the inbox, so that it arrives once, with the next request. */
  postContext(output: string | undefined): void {
    const context = contextOf(joinTexts([output]));
    if (context) this.#options.host.post({ id: randomUUID(), kind: 'notice', ...context }, { quiet: true });
  }

  #runInBackground(hook: Hook, input: Record<string, unknown>): void {
    const { signal } = this.#closed;
    const done = this.#runOne(hook, input, signal)
      .then(({ decision, reason, halt, updatedInput, context }) => {
        if (signal.aborted) return;
        if (decision === 'deny' || decision === 'ask' || halt || updatedInput)
          this.#warn(
            hook,
            `is async, so it cannot stop or change anything. ${oneLine(reason ?? halt ?? '', 300)}`,
          );
        this.postContext(context);
      })
      .catch((error: unknown) => this.#warn(hook, messageOf(error)))
      .finally(() => this.#background.delete(done));
    this.#background.add(done);
  }

  async #runOne(hook: Hook, input: Record<string, unknown>, signal: AbortSignal): Promise<HookReply> {
    const { host, project, transcript, env } = this.#options;
    const { id, workspace: cwd, approval } = host.info;
    const { plugin, event } = hook;
    const common = {
      session_id: id,
      transcript_path: transcript.path,
      cwd,
      permission_mode: PERMISSION_MODES[approval],
      hook_event_name: event,
    };
    const variables = {
      BATON_PROJECT_DIR: project,
      CLAUDE_PROJECT_DIR: project,
      ...(plugin && { CLAUDE_PLUGIN_ROOT: plugin.root, CLAUDE_PLUGIN_DATA: plugin.data }),
    };
    // A guard must run even on a full disk.
    await Promise.all([
      transcript.update(),
      plugin && mkdir(plugin.data, { recursive: true, mode: 0o700 }),
    ]).catch((error: unknown) => this.#warnOnce(hook, `may lack its files. ${messageOf(error)}`));
    try {
      const reply = await runHook(hook, { ...common, ...input }, { cwd, env, variables }, signal);
      if (reply.message) host.tell(clipMiddle(reply.message, MAX_TEXT));
      if (reply.ignored?.length)
        this.#warnOnce(hook, `printed ${reply.ignored.join(', ')}, which baton ignores.`);
      return hook.cannotAllow && reply.decision === 'allow' ? { ...reply, decision: undefined } : reply;
    } catch (error) {
      if (!signal.aborted) this.#warn(hook, messageOf(error));
      return {};
    }
  }

  #warnOnce(hook: Hook, what: string): void {
    if (!this.#toldOnce.has(hook.id + what)) this.#warn(hook, what);
    this.#toldOnce.add(hook.id + what);
  }

  #warn({ event, command, args = [], plugin }: Hook, what: string): void {
    const name = `"${oneLine([command, ...args].join(' '), 60)}"${plugin ? ` of ${plugin.name}` : ''}`;
    this.#options.host.tell(`The ${event} hook ${name} ${what}`, { level: 'warning', about: 'hook' });
  }
}

export function joinTexts(texts: (string | undefined)[]): string | undefined {
  return clipMiddle(texts.filter(Boolean).join('\n'), MAX_TEXT) || undefined;
}

export function contextOf(output: string | undefined): TurnContext | undefined {
  return output ? { title: `Hook: ${oneLine(output)}`, text: tagged('hook', output) } : undefined;
}
