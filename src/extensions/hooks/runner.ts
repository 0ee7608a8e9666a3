import type { Hook, HookEvent } from './load.ts';
import { messageOf } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import { clipMiddle, oneLine } from '../../system/text.ts';
import { PERMISSION_MODES } from './dialect.ts';
import { type HookReply, runHook } from './run-hook.ts';

/** The most characters that one event's hooks pass on, in each of their texts. */
const MAX_TEXT = 10_000;
const STRICTEST_FIRST = ['deny', 'ask', 'allow'] as const;

export interface HookOptions {
  host: SessionHost;
  /** Asked each time, since trust can change. */
  hooks(): Hook[];
  env: Record<string, string>;
  /** The repository's root. */
  project: string;
}

/** Runs an event's hooks side by side, and makes one reply of theirs. A failure is a warning and blocks nothing. */
export class HookRunner {
  readonly #options: HookOptions;

  constructor(options: HookOptions) {
    this.#options = options;
  }

  /** One of each command. Without `subjects`, matchers do not apply. */
  matching(event: HookEvent, subjects?: string[]): Hook[] {
    const matches = ({ matcher }: Hook): boolean =>
      !matcher || !subjects || subjects.some((subject) => matcher.test(subject));
    const hooks = this.#options.hooks().filter((hook) => hook.event === event && matches(hook));
    return [...new Map(hooks.map((hook) => [hook.command, hook])).values()];
  }

  async run(hooks: Hook[], input: Record<string, unknown>, signal: AbortSignal): Promise<HookReply> {
    const replies = await Promise.all(hooks.map((hook) => this.#runOne(hook, input, signal)));
    const decision = STRICTEST_FIRST.find((each) => replies.some((reply) => reply.decision === each));
    const deciding = replies.filter((reply) => reply.decision === decision);
    const message = joined(replies.map((reply) => reply.message));
    if (message) this.#options.host.tell(message);
    return {
      decision,
      reason: joined(deciding.map((reply) => reply.reason)),
      updatedInput: replies.findLast((reply) => reply.updatedInput)?.updatedInput,
      context: joined(replies.map((reply) => reply.context)),
      halt: joined(replies.map((reply) => reply.halt)),
    };
  }

  async #runOne(hook: Hook, input: Record<string, unknown>, signal: AbortSignal): Promise<HookReply> {
    const { host, project } = this.#options;
    const { id, workspace: cwd, approval } = host.info;
    const common = { session_id: id, transcript_path: '', cwd, permission_mode: PERMISSION_MODES[approval] };
    const env = { ...this.#options.env, BATON_PROJECT_DIR: project, CLAUDE_PROJECT_DIR: project };
    try {
      return await runHook(hook, { ...common, hook_event_name: hook.event, ...input }, { cwd, env }, signal);
    } catch (error) {
      const text = `The ${hook.event} hook "${oneLine(hook.command, 60)}" ${messageOf(error)}`;
      if (!signal.aborted) host.tell(text, { level: 'warning' });
      return {};
    }
  }
}

export function joined(texts: (string | undefined)[]): string | undefined {
  return clipMiddle(texts.filter(Boolean).join('\n'), MAX_TEXT) || undefined;
}
