import type { Clients } from '../../protocol/agent.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import type { Question } from '../../protocol/question.ts';
import { oneLine } from '../../system/text.ts';
import type { HookRunner } from './runner.ts';

const MESSAGE_LENGTH = 300;
/** How long a user at the terminal has to notice, before a hook tells them. */
const QUESTION_WAIT_MS = 6000;
const IDLE_WAIT_MS = 60_000;

/** Notification: a session needs the user, or has ended its run. The types are Claude Code's. */
export function notificationHooks(host: SessionHost, runner: HookRunner, clients: Clients): Feature {
  const running = new Set<Promise<unknown>>();
  /** The open questions that nobody has been told of. */
  const unnotified = new Map<string, Question>();
  let isWorking = false;
  let answer = '';
  let questionTimer: NodeJS.Timeout | undefined;
  let idleTimer: NodeJS.Timeout | undefined;

  function notify(type: string, message: string): void {
    const input = {
      notification_type: type,
      title: host.info.title,
      message: oneLine(message, MESSAGE_LENGTH),
    };
    // Never aborted: the host ends right after the run whose end this reports.
    const done = runner.announce(
      runner.matching('Notification', [type]),
      input,
      new AbortController().signal,
    );
    running.add(done);
    void done.finally(() => running.delete(done));
  }

  function notifyOfQuestions(): void {
    clearTimeout(questionTimer);
    for (const { kind, title, body = '' } of unnotified.values()) {
      notify(kind === 'approval' ? 'permission_prompt' : 'elicitation_dialog', `${title} ${body}`);
    }
    unnotified.clear();
  }

  // A connection may have been dead for a while before the question is known to be unseen.
  const stopListening = clients.onLeave(() => void (clients.isAttended() || notifyOfQuestions()));
  return {
    observe(event) {
      if (event.type === 'status') isWorking = event.status.state !== 'idle';
      if (event.type === 'accepted' || (event.type === 'status' && isWorking)) clearTimeout(idleTimer);
      if (event.type === 'reply') answer = event.text;
      if (event.type === 'question-closed') unnotified.delete(event.id);
      // Any other is a menu that the user opened.
      if (event.type === 'question' && (isWorking || event.question.kind === 'approval') && host.info.title) {
        unnotified.set(event.question.id, event.question);
        clearTimeout(questionTimer);
        if (clients.isAttended()) questionTimer = setTimeout(notifyOfQuestions, QUESTION_WAIT_MS).unref();
        else notifyOfQuestions();
      }
      if (event.type !== 'run-end') return;
      if (event.outcome !== 'interrupted') {
        const message = event.outcome === 'done' ? `Finished. ${answer}` : `Failed. ${event.error}`;
        if (clients.isAttended())
          idleTimer = setTimeout(notify, IDLE_WAIT_MS, 'idle_prompt', message).unref();
        else notify('idle_prompt', message);
      }
      answer = '';
    },

    async close() {
      stopListening();
      clearTimeout(questionTimer);
      clearTimeout(idleTimer);
      await Promise.allSettled(running);
    },
  };
}
