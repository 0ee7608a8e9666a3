import type { ModelRequest, Reply } from '../test/support/model-server.ts';

/** One reply of the model. A function is given what the last tool call returned. */
type Step = Reply | ((toolOutput: string, request: ModelRequest) => Reply | Promise<Reply>);

export interface Scene {
  /** Matches the message that starts the scene: something typed, a task, mail or a notice. */
  cue: RegExp;
  steps: Step[];
}

export const call = (name: string, args: object, text = ''): Reply => ({ text, calls: [{ name, args }] });
export const next = (prompt: string) => `**Next, type:** \`${prompt}\``;

/** Lets one agent's scene wait for another's. */
export function signal() {
  let give = () => {};
  const given = new Promise<void>((resolve) => (give = resolve));
  return { give, given };
}
