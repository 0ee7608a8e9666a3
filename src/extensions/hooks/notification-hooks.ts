import type { Clients } from '../../protocol/agent.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import type { Question } from '../../protocol/question.ts';
import { oneLine } from '../../system/text.ts';
import type { HookRunner } from './runner.ts';

const MESSAGE_LENGTH = 300;

/** Notification: a session with nobody attached needs the user, or has ended its run. The types are Claude Code's. */
export function notificationHooks(host: SessionHost, runner: HookRunner, clients: Clients): Feature {
  const running = new Set<Promise<unknown>>();
  /** The open questions that nobody has been told of. */
  const untold = new Map<string, Question>();
  let isWorking = false;
  let answer = '';

  function notify(type: string, message: string): void {
    const input = {
      notification_type: type,
      title: host.info.title,
      message: oneLine(message, MESSAGE_LENGTH),
    };
    // Never aborted: the host ends right after the run whose end this reports.
    const done = runner.run(runner.matching('Notification', [type]), input, new AbortController().signal);
    running.add(done);
    void done.finally(() => running.delete(done));
  }

  function tellOfQuestions(): void {
    if (clients.isAttended()) return;
    for (const { kind, title, body = '' } of untold.values()) {
      notify(kind === 'approval' ? 'permission_prompt' : 'elicitation_dialog', `${title} ${body}`);
    }
    untold.clear();
  }

  // A connection may have been dead for a while before the question is known to be unseen.
  const stopListening = clients.onLeave(tellOfQuestions);
  return {
    observe(event) {
      if (event.type === 'status') isWorking = event.status.state !== 'idle';
      if (event.type === 'reply') answer = event.text;
      if (event.type === 'question-closed') untold.delete(event.id);
      // Any other is a menu that the user opened.
      if (event.type === 'question' && (isWorking || event.question.kind === 'approval') && host.info.title) {
        untold.set(event.question.id, event.question);
        tellOfQuestions();
      }
      if (event.type !== 'run-end') return;
      if (event.outcome !== 'interrupted' && !clients.isAttended()) {
        notify('idle_prompt', event.outcome === 'done' ? `Finished. ${answer}` : `Failed. ${event.error}`);
      }
      answer = '';
    },

    async close() {
      stopListening();
      await Promise.allSettled(running);
    },
  };
}
