import type { ModelRequest, Reply } from '../test/support/model-server.ts';
import { OFF_SCRIPT, SCENES } from './scenes.ts';

const READING_PACE = { chunk: 6, chunkMs: 15 };
const TO_OTHER_AGENTS = "This is baton's scripted demo model. Quit this agent to return to baton.";

/** The demo's model: finds the scene that the last message began, and plays its next step. */
export async function playTour(request: ModelRequest): Promise<Reply> {
  const { api, messages } = request;
  if (api !== 'chat') return { text: TO_OTHER_AGENTS };

  const start = messages.findLastIndex((message) => message.role === 'user');
  const scene = SCENES.find(({ cue }) => cue.test(messages[start]?.text ?? ''));
  const played = messages.slice(start).filter((message) => message.role === 'assistant').length;
  const step = scene?.steps[played] ?? OFF_SCRIPT;
  const reply = typeof step === 'function' ? await step(messages.at(-1)?.text ?? '', request) : step;
  return { ...READING_PACE, ...reply };
}
