import type { Departure } from '../protocol/live.ts';
import { inert, oneLine } from '../system/text.ts';
import { hasWork } from '../system/work-status.ts';
import type { TuiContext } from './bindings.ts';
import { addressOf } from './panels/dashboard/state.ts';
import { dialogFor, withoutDialog } from './panels/dialog/state.ts';
import type { TuiState } from './state.ts';

const QUIT_QUESTION = {
  id: 'quit',
  kind: 'choice' as const,
  title: 'This session is still at work.',
  choices: [
    { id: 'detach', label: 'Leave it running', detail: 'baton attach comes back to it' },
    { id: 'stop', label: 'Stop it and quit' },
  ],
};

/** An idle session is only left, and ends by itself unless another terminal has it. */
export function quit({ store, leave }: TuiContext): void {
  const state = store.getState();
  if (!hasWork(state.view)) return leave('detach');
  const dialog = dialogFor(QUIT_QUESTION, false);
  dialog.onAnswer = (answer) => {
    if (answer.type === 'choice') leave(answer.id === 'stop' ? 'stop' : 'detach');
  };
  store.setState({ overlay: undefined, dialogs: [dialog, ...withoutDialog(state, QUIT_QUESTION.id)] });
}

/** What stays in the terminal once baton has left it: the way back, and anything that would otherwise be lost. */
export function farewell(state: TuiState, { running, notes, unsent }: Departure): string {
  const lines = [notes.trim(), ...unsent.map((text) => `Not sent: ${text}`), resumeHint(state, running)];
  const text = inert(lines.filter(Boolean).join('\n'));
  return text && `\n${text}\n`;
}

function resumeHint({ view, machine, isDetached }: TuiState, running: boolean): string {
  const hasBegun =
    view.earlier > 0 || view.inbox.length > 0 || view.items.some(({ type }) => type !== 'info');
  if (!view.info || isDetached || !(running || hasBegun)) return '';
  const address = oneLine(addressOf({ id: view.info.id.slice(0, 8), machine }));
  return running
    ? `The session goes on. To come back: baton attach ${address}`
    : `To continue this session: baton --resume ${address}`;
}
