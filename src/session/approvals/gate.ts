import { relative, sep } from 'node:path';
import type { ApprovalMode } from '../../protocol/event.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Choice } from '../../protocol/question.ts';
import type { Access, PreparedCall, Tool } from '../../protocol/tool.ts';

export type Verdict = { allowed: true } | { allowed: false; reason: string };

const CHOICES: Choice[] = [
  { id: 'once', label: 'Yes' },
  { id: 'no', label: 'No' },
  { id: 'note', label: 'No, and say why', input: { placeholder: 'what to do instead' } },
];

/** Stands between the model and every tool call. */
export class Gate {
  readonly #host: SessionHost;

  constructor(host: SessionHost) {
    this.#host = host;
  }

  async review(
    { tool, prepared }: { tool: Tool; prepared: PreparedCall },
    signal: AbortSignal,
  ): Promise<Verdict> {
    const { approval, workspace } = this.#host.info;
    if (runsUnasked(prepared.access, approval, workspace)) return { allowed: true };
    const { command } = prepared.access;
    const answer = await this.#host.ask(
      {
        kind: 'approval',
        title: command === undefined ? `Allow ${tool.name} ${prepared.title}?` : 'Run this command?',
        body: command,
        diff: await prepared.preview(),
        choices: CHOICES,
      },
      signal,
    );
    if (answer.type === 'choice' && answer.id === 'once') return { allowed: true };
    if (answer.type === 'unattended') {
      return { allowed: false, reason: 'This needs approval, and nobody is there to give it.' };
    }
    const note = answer.type === 'choice' && answer.text ? ` They said: ${answer.text}` : '';
    return { allowed: false, reason: `The user refused this call.${note}` };
  }
}

function runsUnasked({ effect, paths = [] }: Access, mode: ApprovalMode, workspace: string): boolean {
  if (mode === 'auto' || effect === 'internal') return true;
  if (mode === 'strict' || effect === 'execute') return false;
  const inside = paths.every((path) => relative(workspace, path).split(sep)[0] !== '..');
  return inside && (effect === 'read' || mode === 'edits');
}
