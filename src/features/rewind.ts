import { randomUUID } from 'node:crypto';
import { sessionRefOf, originSlot } from '../engine/vendor/origin.ts';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import type { Choice } from '../protocol/question.ts';
import type { Item, ItemOf } from '../protocol/transcript.ts';
import type { SessionParts } from '../session/engine.ts';
import type { SessionManager } from '../session/manager.ts';
import type { SessionRecord } from '../store/session-record.ts';
import type { Store } from '../store/store.ts';
import { UserError } from '../system/errors.ts';
import { oneLine, plural } from '../system/text.ts';
import type { UndoFeature } from '../workspace/undo/feature.ts';
import type { TurnSpan } from '../workspace/undo/journal.ts';
import type { Restored } from '../workspace/undo/revert-command.ts';
import { choose } from './model-choice/dialogue.ts';
import type { AgentChoice } from './navigation/agent-choice.ts';
import { LABEL_LENGTH, type SessionSwitching, formatTime } from './navigation/switching.ts';

const ABANDONED = '(rewound) ';
const FILES_AHEAD = {
  title: 'Files keep changes from later turns',
  text: 'The user rewound the conversation to this point, but some files keep changes from the turns that were dropped. Read a file again before you rely on it.',
};

const ORIGINAL_AHEAD = {
  title: 'Later turns were dropped',
  text: 'The user rewound the conversation to this point. The stored original goes on, but its later turns no longer count.',
};

interface RewindOptions {
  store: Store;
  manager: SessionManager;
  switching: SessionSwitching;
  agentChoice: AgentChoice;
  undo: UndoFeature;
}

/** The moment before a prompt was sent. */
interface RewindPoint {
  prompt: ItemOf<'user'>;
  kept: Item[];
  span: TurnSpan;
  /** How many files have been changed since. */
  changed: number;
}

const isPrompt = (item: Item): item is ItemOf<'user'> => item.type === 'user';

/** `/rewind`. A transcript only grows, so the conversation goes on in a new session and the old one stays whole. */
export function rewindFeature({ host, transcript, inbox }: SessionParts, options: RewindOptions): Feature {
  const { store, manager, switching, agentChoice, undo } = options;
  let isRunning = false;

  function requireIdle(): void {
    if (isRunning) throw new UserError('The turn is still running. Wait or press Esc, then /rewind.');
  }

  async function rewind(argument: string): Promise<void> {
    if (argument) throw new UserError('/rewind takes no argument. It lists the prompts to choose from.');
    requireIdle();
    const point = await pickPoint();
    if (!point) return;
    const question = { title: `Go back to before "${point.span.label}"`, choices: scopes(point.changed) };
    const scope = (await choose({ host }, question))?.id;
    const agent = scope === 'agent' ? await agentChoice.pick('Retry with') : host.info.agent;
    if (!scope || !agent) return;
    // Another client or a loop may have started a run while the user chose.
    requireIdle();
    if (scope !== 'files' && !(await switching.mayLeave())) return;

    if (scope === 'conversation') return branch(point, agent);
    const restored = await undo.restore(point.span);
    if (!restored) return host.tell('Nothing was rewound.', { passing: true });
    return scope === 'files' ? stay(point, restored) : branch(point, agent, restored);
  }

  async function pickPoint(): Promise<RewindPoint | undefined> {
    const items = transcript.all();
    const prompts = items.filter(isPrompt).reverse();
    if (prompts.length === 0) throw new UserError('There is nothing to rewind yet.');
    const choices = prompts.map(({ id, text, at }) => ({
      id,
      label: oneLine(text, LABEL_LENGTH),
      detail: formatTime(at),
    }));
    const answer = await choose({ host }, { title: 'Rewind to before which prompt?', choices });
    const prompt = prompts.find(({ id }) => id === answer?.id);
    if (!prompt) return undefined;
    const kept = items.slice(0, items.indexOf(prompt));
    const before = kept.filter(isPrompt).map(({ id }) => id);
    const span = { label: oneLine(prompt.text, 40), since: prompt.at, before };
    return { prompt, kept, span, changed: await undo.countChanged(span) };
  }

  function stay({ prompt, span }: RewindPoint, restored: Restored): void {
    const title = `Rewound the files to before "${span.label}"`;
    host.tell([`${title}.`, ...report(restored)].join('\n'), { level: levelOf(restored) });
    const told = `The user reverted the file changes made since "${span.label}", that turn's included. Read these files again before you rely on them.`;
    const text = [told, ...restored.files].join('\n');
    if (restored.count > 0) host.post({ id: randomUUID(), kind: 'notice', title, text }, { quiet: true });
    restoreDraft(host, prompt);
  }

  async function branch(point: RewindPoint, agent: string, restored?: Restored): Promise<void> {
    const { id, title, approval } = host.info;
    const waiting = inbox.pending().filter(({ kind }) => kind === 'user').length;
    const rest = waiting > 0 ? `, and its ${plural(waiting, 'held message')}` : '';
    const lines = [
      `Rewound to before "${point.span.label}".`,
      ...(restored ? report(restored) : []),
      ...(agent === 'baton' || !point.kept.some(isPrompt)
        ? []
        : [`${agent} starts a new session, with a brief of the turns above.`]),
      `/resume ${id.slice(0, 8)} returns to the branch that you left${rest}.`,
    ];
    const opening = recordAt(point, agent).then((record) => {
      // Marked at the start, where a list that cuts titles short still shows it.
      if (!title.startsWith(ABANDONED)) host.update({ title: ABANDONED + title });
      return record;
    });
    await manager.switchTo(opening, undefined, (next) => {
      next.update({ approval });
      next.tell(lines.join('\n'), { level: levelOf(restored) });
      const areFilesAhead = restored ? !restored.isWhole : point.changed > 0;
      // Not in an empty session: the notice would become its title, and the model has read no file yet.
      if (areFilesAhead && next.info.title !== '')
        next.post({ id: randomUUID(), kind: 'notice', ...FILES_AHEAD }, { quiet: true });
      restoreDraft(next, point.prompt);
    });
  }

  async function recordAt({ prompt, kept }: RewindPoint, agent: string): Promise<SessionRecord> {
    const { info } = host;
    // With no prompt kept, the retry gives the title.
    const title = kept.some(isPrompt) ? info.title.replace(ABANDONED, '') : '';
    const record =
      agent === info.agent
        ? store.branch(info.id, prompt.id, title)
        : await agentChoice.recordFor(agent, kept);
    try {
      await undo.passOn(record);
      // A brief or an import tells the agent where to read the rest, and only the original has that.
      if (title !== '' && (agent !== 'baton' || info.agent !== 'baton')) {
        originSlot(record).set((info.agent !== 'baton' && originSlot(host).get()) || sessionRefOf(info));
        record.items.append({
          type: 'notice',
          kind: 'notice',
          id: randomUUID(),
          at: Date.now(),
          ...ORIGINAL_AHEAD,
        });
      }
      return record;
    } catch (error) {
      record.close();
      throw error;
    }
  }

  return {
    commands: () => [
      { name: 'rewind', summary: 'Go back to an earlier prompt, with or without the files', run: rewind },
    ],
    observe(event) {
      if (event.type === 'status') isRunning = event.status.state !== 'idle';
    },
  };
}

function scopes(changed: number): Choice[] {
  const files = plural(changed, 'file');
  const elsewhere = { id: 'agent', label: 'Retry with another agent' };
  if (changed === 0)
    return [
      { id: 'conversation', label: 'Rewind the conversation', detail: 'no files to restore' },
      elsewhere,
    ];
  return [
    { id: 'both', label: 'Conversation and files', detail: `restores ${files}` },
    { id: 'conversation', label: 'Conversation only', detail: 'the files stay as they are' },
    { id: 'files', label: 'Files only', detail: 'the conversation stays as it is' },
    { ...elsewhere, detail: 'rewinds both' },
  ];
}

function report({ count, files, cautions }: Restored): string[] {
  return [...files, ...cautions, ...(count > 0 ? ['/redo brings the changes back, a turn at a time.'] : [])];
}

function levelOf(restored: Restored | undefined): 'info' | 'warning' {
  return !restored || (restored.isWhole && restored.cautions.length === 0) ? 'info' : 'warning';
}

function restoreDraft(host: SessionHost, { text, images }: ItemOf<'user'>): void {
  host.emit({ type: 'draft', text, images });
}
