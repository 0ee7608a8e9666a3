import type { AgentEvent } from '../protocol/event.ts';
import { oneLine } from '../system/text.ts';

export type NotificationMode = 'auto' | 'bell' | 'off';

const BELL = '\x07';
const LONG_RUN_MS = 15_000;
/** Someone who is watching has answered, or touched a key, by then. */
const UNANSWERED_MS = 4000;

/** A desktop notification where the terminal is known to show one. A multiplexer passes on only the bell. */
export function notification(text: string, mode: NotificationMode, env: NodeJS.ProcessEnv): string {
  if (mode === 'off') return '';
  if (mode === 'bell' || env.TMUX || env.STY) return BELL;
  const terminal = `${env.TERM_PROGRAM} ${env.TERM}`;
  const body = oneLine(text, 120).replaceAll(';', ',');
  if (/iTerm|WezTerm|ghostty|kitty/.test(terminal)) return `\x1b]9;baton: ${body}${BELL}`;
  return /foot/.test(terminal) ? `\x1b]777;notify;baton;${body}${BELL}` : BELL;
}

/** Decides when to call the user back: a long run has ended, or a run waits for an answer. */
export class Notifier {
  readonly #notify: (text: string) => void;
  readonly #unanswered = new Map<string, NodeJS.Timeout>();
  #runningSince: number | undefined;

  constructor(notify: (text: string) => void) {
    this.#notify = notify;
  }

  hear(event: AgentEvent): void {
    switch (event.type) {
      case 'session':
        this.#runningSince = undefined;
        return this.dismiss();
      case 'snapshot':
        this.dismiss();
        this.hear({ type: 'status', status: event.view.status });
        for (const question of event.view.questions) this.hear({ type: 'question', question });
        return;
      case 'status':
        this.#runningSince = event.status.state === 'idle' ? undefined : (this.#runningSince ?? Date.now());
        return;
      case 'run-end':
        if (event.outcome === 'interrupted' || Date.now() - (this.#runningSince ?? Infinity) < LONG_RUN_MS)
          return;
        this.#runningSince = undefined;
        return this.#notify(event.outcome === 'done' ? 'Finished' : 'The run failed');
      case 'question':
        // Any other is a menu that the user has just opened.
        if (this.#runningSince === undefined && event.question.kind !== 'approval') return;
        return this.#awaitAnswer(event.question.id, event.question.title);
      case 'question-closed':
        return this.#forget(event.id);
      default:
        return;
    }
  }

  /** The user is here, and has seen the questions so far. */
  dismiss(): void {
    for (const id of this.#unanswered.keys()) this.#forget(id);
  }

  #awaitAnswer(id: string, title: string): void {
    const call = (): void => {
      this.dismiss();
      this.#notify(`Needs an answer: ${title}`);
    };
    this.#forget(id);
    this.#unanswered.set(id, setTimeout(call, UNANSWERED_MS).unref());
  }

  #forget(id: string): void {
    clearTimeout(this.#unanswered.get(id));
    this.#unanswered.delete(id);
  }
}
