import type { Advice, Feature, SessionHost } from '../../protocol/feature.ts';
import type { Answer, NewQuestion } from '../../protocol/question.ts';
import type { PreparedCall, Restraints } from '../../protocol/tool.ts';
import { approvalCommands } from './commands.ts';
import { examine } from './examine.ts';
import type { Permissions } from './permissions.ts';
import type { Decision } from './policy.ts';
import { approvalQuestion, type Proposal } from './question.ts';

export type Verdict<Call = PreparedCall> =
  /** `prepared` is what runs. If the user changed it, `args` are its new arguments and `note` tells the model. */
  | {
      allowed: true;
      prepared: Call;
      restraints: Restraints;
      onlyReads: boolean;
      args?: Advice['args'];
      note?: string;
    }
  | { allowed: false; reason: string };

export interface GateOptions {
  permissions: Permissions;
  /** What commands run with. */
  env: NodeJS.ProcessEnv;
  trusted(): boolean;
  readOnly?: boolean;
}

interface Request<Call extends Proposal> {
  /** Without `prepare`, the user is not offered to edit the call. */
  tool: { name: string; prepare?(args: unknown, workspace: string): Call };
  prepared: Call;
  call: { args: unknown };
  advice?: Advice;
}

interface Judgement {
  decision: Decision;
  restraints: Restraints;
  onlyReads: boolean;
  /** The rules that would let it run unasked. */
  rules: string[];
}

/** Stands between the model and every tool call, and asks the user where the policy leaves it open. */
export class Gate implements Feature {
  readonly #host: SessionHost;
  readonly #options: GateOptions;
  #turnAllowed = false;
  /** Calls that run side by side ask in turn, since one answer may settle the rest. */
  #asking: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  /** Set while a question is open, to be called when the mode or the rules may have changed. */
  #reconsider: (() => void) | undefined;

  constructor(host: SessionHost, options: GateOptions) {
    this.#host = host;
    this.#options = options;
  }

  readonly commands: Feature['commands'] = () => approvalCommands(this.#host, this.#options.permissions);

  readonly observe: Feature['observe'] = (event) => {
    if (event.type === 'reply' || event.type === 'run-end') this.#turnAllowed = false;
    if (event.type === 'session-info') this.#reconsider?.();
  };

  async review<Call extends Proposal>(request: Request<Call>, signal: AbortSignal): Promise<Verdict<Call>> {
    const judgement = await this.#judge(request);
    if (judgement.decision.type !== 'ask') return verdictOf(request, judgement);
    const waits = this.#waiting++ > 0;
    const verdict = this.#asking
      .then(async () => this.#ask(request, waits ? await this.#judge(request) : judgement, signal))
      .finally(() => this.#waiting--);
    this.#asking = verdict.catch(() => {});
    return verdict;
  }

  async #judge({ tool, prepared, advice }: Request<Proposal>): Promise<Judgement> {
    const { permissions, env, trusted, readOnly } = this.#options;
    const [{ Policy, onlyReads }, { suggestRules }] = await Promise.all([
      import('./policy.ts'),
      import('./suggest.ts'),
    ]);
    const { workspace } = this.#host.info;
    const facts = await examine(tool.name, prepared.access, { workspace, env, trusted: trusted() });
    const terms = await permissions.terms();
    const policy = new Policy({ ...terms, readOnly, ...(this.#turnAllowed && { mode: 'auto' }) });
    const decision = heed(advice, policy.decide(facts));
    return {
      decision,
      onlyReads: facts.script ? onlyReads(facts.script) : facts.effect === 'read',
      restraints: { env: facts.script?.env, hides: (path) => policy.hides(path, facts.targets) },
      rules: decision.type === 'ask' ? suggestRules(decision.needs, terms.folders) : [],
    };
  }

  async #ask<Call extends Proposal>(
    request: Request<Call>,
    judgement: Judgement,
    signal: AbortSignal,
  ): Promise<Verdict<Call>> {
    const { decision, rules } = judgement;
    if (decision.type !== 'ask') return verdictOf(request, judgement);
    const question = await approvalQuestion(request.tool.name, request.prepared, decision.needs, rules);
    if (!request.tool.prepare) question.choices = question.choices.filter(({ id }) => id !== 'edit');
    const answer = await this.#askUntilSettled(request, question, signal);
    if ('allowed' in answer) return answer;
    if (answer.type !== 'choice' || !question.choices.some(({ id }) => id === answer.id))
      return refusal(answer);
    if (answer.id === 'no' || answer.id === 'note') return refusal(answer);
    if (answer.id === 'edit')
      return answer.text?.trim() ? this.#edited(request, answer.text) : refusal(answer);
    if (answer.id === 'turn') this.#turnAllowed = true;
    if (answer.id === 'session' || answer.id === 'saved')
      await this.#options.permissions.allow(rules, answer.id);
    return verdictOf(request, judgement);
  }

  /** Withdraws the question if a new mode or rule decides the call before the user does. */
  async #askUntilSettled<Call extends Proposal>(
    request: Request<Call>,
    question: NewQuestion,
    signal: AbortSignal,
  ): Promise<Answer | Verdict<Call>> {
    const withdrawal = new AbortController();
    let verdict: Verdict<Call> | undefined;
    const settle = (judgement: Judgement): void => {
      if (judgement.decision.type === 'ask') return;
      verdict = verdictOf(request, judgement);
      withdrawal.abort();
    };
    // If the call cannot be judged again, the question stands.
    this.#reconsider = () => void this.#judge(request).then(settle, () => {});
    const answer = await this.#host.ask(question, AbortSignal.any([signal, withdrawal.signal]));
    this.#reconsider = undefined;
    return answer.type === 'dismissed' && verdict ? verdict : answer;
  }

  /** Writing the command is consent to it, but deny rules hold. */
  async #edited<Call extends Proposal>(original: Request<Call>, command: string): Promise<Verdict<Call>> {
    const args = Object.assign({}, original.call.args, { command });
    const prepared = original.tool.prepare?.(args, this.#host.info.workspace);
    if (!prepared) return refusal({ type: 'dismissed' });
    const request = { ...original, prepared };
    const verdict = verdictOf(request, await this.#judge(request));
    const note = `[The user changed the command to: ${command}]`;
    return verdict.allowed
      ? { ...verdict, args, note }
      : { ...verdict, reason: `${note}\n${verdict.reason}` };
  }
}

/** Advice cannot lift a denial, nor a question that guards baton's own files or stands in for a deny rule. */
function heed(advice: Advice | undefined, decision: Decision): Decision {
  if (!advice?.decision || decision.type === 'deny') return decision;
  const needs = decision.type === 'ask' ? decision.needs : [];
  if (advice.decision === 'ask')
    return { type: 'ask', needs: [{ kind: 'consent', why: advice.reason }, ...needs] };
  return needs.some((need) => need.kind === 'consent' && need.why) ? decision : { type: 'allow' };
}

function verdictOf<Call extends Proposal>(
  { prepared }: Request<Call>,
  { decision, restraints, onlyReads }: Judgement,
): Verdict<Call> {
  return decision.type === 'deny'
    ? { allowed: false, reason: decision.reason }
    : { allowed: true, prepared, restraints, onlyReads };
}

function refusal(answer: Answer): Verdict<never> {
  if (answer.type === 'unattended') {
    return { allowed: false, reason: 'This needs approval, and nobody is there to give it.' };
  }
  const note = answer.type === 'choice' && answer.text?.trim() ? ` They said: ${answer.text}` : '';
  return { allowed: false, reason: `The user refused this call.${note}` };
}
