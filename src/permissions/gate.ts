import type { Advice, Feature, SessionHost } from '../protocol/feature.ts';
import type { Answer, NewQuestion } from '../protocol/question.ts';
import type { SenderLimit } from '../protocol/rules.ts';
import type { Access, Effect, PreparedCall, CallConstraints } from '../protocol/tool.ts';
import { approvalCommands } from './commands.ts';
import { examine } from './examine.ts';
import type { Permissions } from './permissions.ts';
import type { PolicyDecision, Terms } from './policy.ts';
import { approvalQuestion, type Proposal } from './question.ts';
import { realPath } from './real-path.ts';
import type { Sandbox, SandboxOptions } from './sandbox/sandbox.ts';

export type Verdict<Call = PreparedCall> =
  /** `prepared` is what runs. If the user changed it, `args` are its new arguments and `note` tells the model. */
  | {
      allowed: true;
      prepared: Call;
      constraints: CallConstraints;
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
  /** Without it, sandbox mode asks as prompt mode does. */
  sandbox?: Omit<SandboxOptions, 'env'>;
}

interface GateRequest<Call extends Proposal> {
  /** Without `prepare`, the user is not offered to edit the call. */
  tool: { name: string; effect?: Effect; prepare?(args: unknown, workspace: string): Call };
  prepared: Call;
  call: { id?: string; args: unknown };
  advice?: Advice;
}

interface Judgement {
  /** The gate's count of changes when the judging began. */
  changes: number;
  mode: Terms['mode'];
  decision: PolicyDecision;
  constraints: CallConstraints;
  onlyReads: boolean;
  /** The rules that would let it run unasked. */
  rules: string[];
  /** The first that is enough to allow the call: `rules`, a rule for each command, or the whole tool. */
  permittedBy(): string[] | undefined;
  /** The call's access, less its request to leave the sandbox if there is no sandbox. */
  access: Access;
}

/** Stands between the model and every tool call, and asks the user where the policy leaves it open. */
export class Gate implements Feature {
  readonly #host: SessionHost;
  readonly #options: GateOptions;
  #sandbox: Promise<Sandbox> | undefined;
  #turnAllowed = false;
  /** Calls that run side by side ask in turn, since one answer may settle the rest. */
  #asking: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  /** Set while a question is open, to be called when the mode or the rules may have changed. */
  #reconsider: (() => void) | undefined;
  /** How often the mode or the rules may have changed. */
  #changes = 0;

  constructor(host: SessionHost, options: GateOptions) {
    this.#host = host;
    this.#options = options;
  }

  readonly commands: Feature['commands'] = () => approvalCommands(this.#host, this.#options.permissions);

  readonly observe: Feature['observe'] = (event) => {
    if (event.type === 'reply' || event.type === 'run-end') this.#turnAllowed = false;
    if (event.type === 'session-info') {
      this.#changes++;
      this.#reconsider?.();
    }
    // So that the user hears at once if there is none. A failure comes up again with the first call.
    if (event.type === 'session-info' && event.info.approval === 'sandbox')
      this.#options.permissions
        .terms()
        .then((terms) => this.#sandboxFor(terms))
        .catch(() => {});
  };

  readonly beforeCall: Feature['beforeCall'] = async ({ access: { effect, paths = [] } }) => {
    if (effect === 'write') (await this.#sandbox)?.admit(await Promise.all(paths.map(realPath)));
    return undefined;
  };

  excessOver(limit: SenderLimit): string | undefined {
    if (this.#turnAllowed && limit.approval !== 'auto')
      return 'the user has said yes to everything this turn';
    return this.#options.permissions.excessOver(limit);
  }

  async close(): Promise<void> {
    await (await this.#sandbox)?.close();
  }

  async review<Call extends Proposal>(
    request: GateRequest<Call>,
    signal: AbortSignal,
  ): Promise<Verdict<Call>> {
    const judgement = await this.#judge(request);
    if (judgement.decision.type !== 'ask') return verdictOf(request, judgement);
    const waits = this.#waiting++ > 0;
    const verdict = this.#asking
      .then(async () => this.#ask(request, waits ? await this.#judge(request) : judgement, signal))
      .finally(() => this.#waiting--);
    this.#asking = verdict.catch(() => {});
    return verdict;
  }

  async #judge({ tool, prepared, advice }: GateRequest<Proposal>): Promise<Judgement> {
    const { permissions, env, trusted, readOnly } = this.#options;
    const changes = this.#changes;
    const [{ Policy, onlyReads }, { commandRules, suggestRules }] = await Promise.all([
      import('./policy.ts'),
      import('./suggest.ts'),
    ]);
    const { workspace } = this.#host.info;
    const terms = await permissions.terms();
    const sandbox = await this.#sandboxFor(terms);
    const mode = terms.mode === 'sandbox' && !sandbox ? 'prompt' : terms.mode;
    const { confinable, leavesSandbox } = prepared.access;
    const access =
      confinable && !sandbox ? { ...prepared.access, leavesSandbox: undefined } : prepared.access;
    const confined = sandbox && confinable && leavesSandbox === undefined;
    // A project's notes are saved without approval, but they are written all the same.
    const effect = mode === 'plan' && tool.effect === 'write' ? 'write' : access.effect;
    const facts = await examine(tool.name, { ...access, effect }, { workspace, env, trusted: trusted() });
    const current = { ...terms, mode, readOnly, confined, turnAllowed: this.#turnAllowed };
    const policy = new Policy(current);
    const decision = withAdvice(advice, policy.decide(facts));
    const rules = decision.type === 'ask' ? suggestRules(decision.needs, terms.folders) : [];
    const isEnough = (more: string[]): boolean => {
      const wider = { ...terms.rules, allow: [...terms.rules.allow, ...more] };
      return withAdvice(advice, new Policy({ ...current, rules: wider }).decide(facts)).type === 'allow';
    };
    return {
      changes,
      mode,
      decision,
      access,
      onlyReads: facts.script ? onlyReads(facts.script) : facts.effect === 'read',
      constraints: {
        env: facts.script?.env,
        hides: (path) => policy.hides(path, facts.targets),
        confine: confined ? () => sandbox.confine(terms) : undefined,
      },
      rules,
      permittedBy: () => [rules, commandRules(facts.script?.steps ?? []), [tool.name]].find(isEnough),
    };
  }

  /** The sandbox, if the mode calls for it and it works here. */
  async #sandboxFor(terms: Terms): Promise<Sandbox | undefined> {
    const { sandbox: options, env } = this.#options;
    if (terms.mode !== 'sandbox' || !options) return undefined;
    const sandbox = await (this.#sandbox ??= import('./sandbox/sandbox.ts').then(
      ({ Sandbox }) => new Sandbox(this.#host, { ...options, env }),
    ));
    return (await sandbox.works(terms)) ? sandbox : undefined;
  }

  async #ask<Call extends Proposal>(
    request: GateRequest<Call>,
    judgement: Judgement,
    signal: AbortSignal,
  ): Promise<Verdict<Call>> {
    const { mode, decision, rules, access } = judgement;
    if (decision.type !== 'ask') return verdictOf(request, judgement);
    const question = await approvalQuestion(
      request.tool.name,
      { ...request.prepared, access },
      { mode, needs: decision.needs, rules },
    );
    question.callId = request.call.id;
    question.permittedBy = judgement.permittedBy();
    if (!request.tool.prepare) question.choices = question.choices.filter(({ id }) => id !== 'edit');
    const answer = await this.#askUntilSettled(request, question, judgement, signal);
    if ('allowed' in answer) return answer;
    if (answer.type !== 'choice' || !question.choices.some(({ id }) => id === answer.id))
      return refusal(answer);
    if (answer.id === 'no' || answer.id === 'note') return refusal(answer);
    if (answer.id === 'edit')
      return answer.text?.trim() ? this.#edited(request, answer.text) : refusal(answer);
    if (answer.id === 'turn') this.#turnAllowed = true;
    if (answer.id === 'session' || answer.id === 'saved')
      await this.#options.permissions.allow(rules, answer.id);
    // The user may have turned plan mode or the sandbox on while the question was open.
    const now = await this.#judge(request);
    if (now.decision.type === 'deny') return verdictOf(request, now);
    const confine = judgement.constraints.confine ?? now.constraints.confine;
    return verdictOf(request, { ...judgement, constraints: { ...judgement.constraints, confine } });
  }

  /** Withdraws the question if a new mode or rule decides the call before the user does. */
  async #askUntilSettled<Call extends Proposal>(
    request: GateRequest<Call>,
    question: NewQuestion,
    { access, changes }: Judgement,
    signal: AbortSignal,
  ): Promise<Answer | Verdict<Call>> {
    const leaves = access.leavesSandbox !== undefined;
    const withdrawal = new AbortController();
    let verdict: Verdict<Call> | undefined;
    const settle = (judgement: Judgement): void => {
      if (judgement.decision.type === 'ask') return;
      // Shift+Tab passes through plan and sandbox mode, and must not settle a waiting command on the way.
      if (judgement.mode === 'plan' && judgement.decision.type === 'deny') return;
      if (judgement.decision.type === 'allow' && judgement.constraints.confine) return;
      if (judgement.decision.type === 'allow' && leaves && this.#host.info.approval !== 'auto') return;
      verdict = verdictOf(request, judgement);
      withdrawal.abort();
    };
    // If the call cannot be judged again, the question stands.
    this.#reconsider = () => void this.#judge(request).then(settle, () => {});
    // A change that came while the call was being judged found no question to withdraw.
    if (changes !== this.#changes) this.#reconsider();
    const answer = await this.#host.ask(question, AbortSignal.any([signal, withdrawal.signal]));
    this.#reconsider = undefined;
    return answer.type === 'dismissed' && verdict ? verdict : answer;
  }

  /** Writing the command is consent to it, but deny rules hold. */
  async #edited<Call extends Proposal>(original: GateRequest<Call>, command: string): Promise<Verdict<Call>> {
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
function withAdvice(advice: Advice | undefined, decision: PolicyDecision): PolicyDecision {
  if (!advice?.decision || decision.type === 'deny') return decision;
  const needs = decision.type === 'ask' ? decision.needs : [];
  if (advice.decision === 'ask')
    return { type: 'ask', needs: [{ kind: 'consent', why: advice.reason }, ...needs] };
  return needs.some((need) => need.kind === 'consent' && need.why) ? decision : { type: 'allow' };
}

function verdictOf<Call extends Proposal>(
  { prepared }: GateRequest<Call>,
  { decision, constraints, onlyReads }: Judgement,
): Verdict<Call> {
  return decision.type === 'deny'
    ? { allowed: false, reason: decision.reason }
    : { allowed: true, prepared, constraints, onlyReads };
}

function refusal(answer: Answer): Verdict<never> {
  if (answer.type === 'unattended') {
    return { allowed: false, reason: 'This needs approval, and nobody is there to give it.' };
  }
  const note = answer.type === 'choice' && answer.text?.trim() ? ` They said: ${answer.text}` : '';
  return { allowed: false, reason: `The user refused this call.${note}` };
}
