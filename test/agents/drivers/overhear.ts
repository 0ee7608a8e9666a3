import type { AgentModel, AgentWork, DriverListener } from '../../../src/protocol/driver.ts';
import type { SlashInfo } from '../../../src/protocol/event.ts';
import type { NewQuestion } from '../../../src/protocol/question.ts';

export const PIXEL = {
  mediaType: 'image/png',
  base64: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==',
};

/** Gives a listener its optional parts, and keeps what they hear. A question gets its first choice. */
export function overhear(listener: DriverListener) {
  const more = {
    commands: [] as SlashInfo[],
    models: [] as AgentModel[],
    asked: [] as NewQuestion[],
    progress: [] as string[],
    work: [] as AgentWork[],
    wakings: [] as string[],
    parents: {} as Record<string, string>,
  };
  const { callStart } = listener;
  Object.assign(listener, {
    commands: (commands) => (more.commands = commands),
    models: (models) => (more.models = models),
    callProgress: (_, tail) => more.progress.push(tail),
    work: (work) => more.work.push(work),
    woke: (reason) => more.wakings.push(reason),
    callStart(call, parent) {
      if (parent) more.parents[call.title] = parent;
      callStart(call, parent);
    },
    async ask(question) {
      more.asked.push(question);
      return { type: 'choice', id: question.choices[0].id };
    },
  } satisfies Partial<DriverListener>);
  return more;
}
