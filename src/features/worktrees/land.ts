import { randomUUID } from 'node:crypto';
import type { Supervisor } from '../../agents/supervisor.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Choice } from '../../protocol/question.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { clip, oneLine, plural } from '../../system/text.ts';
import {
  type WorktreeChanges,
  changesIn,
  describeStatus,
  diffsOf,
  holdsWork,
  snapshot,
} from '../../workspace/worktrees/changes.ts';
import { commitOf, gitIn } from '../../workspace/worktrees/git.ts';
import { type Landing, merge } from '../../workspace/worktrees/merge.ts';
import type { Worktree } from '../../config/worktree-records.ts';
import { choose } from '../model-choice/dialogue.ts';
import type { Worktrees } from '../../agents/worktrees.ts';

/** `/diff` shows more. */
const MAX_DIFF = 200_000;
const MAX_NAMED = 10;

interface LandContext {
  host: SessionHost;
  worktrees: Worktrees;
  supervisor: Supervisor;
  /** Whether the session's own agent is in a turn. */
  isWorking(): boolean;
}

/** `/land [name]`: shows a worktree's change, asks, and merges it into the branch that it came from. */
export async function landCommand(given: string, context: LandContext): Promise<void> {
  const { host, worktrees } = context;
  const worktree = await pick(given, context);
  if (!worktree) return;
  const { name, base, branch, project } = worktree;
  requireAtRest(worktree, context);
  const changes = await changesIn(worktree, worktrees.env);
  if (!holdsWork(changes)) return host.tell(`Worktree ${name} has nothing to land.`, { passing: true });
  if (!base || !(await commitOf(gitIn(project, worktrees.env), `refs/heads/${base}`))) {
    const cause = base ? `came from ${base}, which is gone` : 'came from a detached HEAD';
    throw new UserError(`Worktree ${name} ${cause}. Run git merge ${branch} where you want its commits.`);
  }

  const landing = await confirm({ worktree, base, changes }, context);
  if (!landing) return;
  requireAtRest(worktree, context);
  const conflicts = await merge(landing, worktrees.env).catch((error: unknown) => {
    throw new UserError(`Nothing was landed. ${messageOf(error)}`);
  });
  await (conflicts.length > 0 ? offerToAgent(landing, conflicts, context) : finish(landing, context));
}

/** The worktree that goes by that name, branch or agent. A member's goes by the member's name too. */
export async function worktreeNamed(
  given: string,
  { worktrees, supervisor }: Pick<LandContext, 'worktrees' | 'supervisor'>,
): Promise<Worktree | undefined> {
  return (
    (await worktrees.all()).find(({ name, branch }) => given === name || given === branch) ??
    supervisor.all.find(({ handle }) => handle === given || handle.startsWith(`${given}@`))?.worktree?.record
  );
}

async function pick(given: string, context: LandContext): Promise<Worktree | undefined> {
  const { host, worktrees } = context;
  const meant = given ? await worktreeNamed(given, context) : worktrees.own;
  if (meant) return meant;
  const all = await worktrees.all();
  const choices: Choice[] = [];
  for (const worktree of all) {
    const status = await worktrees.statusOf(worktree);
    if (holdsWork(status))
      choices.push({ id: status.name, label: status.name, detail: describeStatus(status) });
  }
  const known =
    choices.length > 0
      ? `These have work to land: ${choices.map(({ id }) => id).join(', ')}.`
      : 'No worktree of this project has work to land. baton --worktree starts one.';
  if (given) throw new UserError(`There is no worktree "${oneLine(given)}". ${known}`);
  if (choices.length === 0) throw new UserError(known);
  const picked =
    choices.length === 1 ? choices[0] : await choose({ host }, { title: 'Land which?', choices });
  return all.find(({ name }) => name === picked?.id);
}

function requireAtRest({ root, name }: Worktree, { worktrees, supervisor, isWorking }: LandContext): void {
  const child = supervisor.all.find((each) => each.active && each.worktree?.record?.root === root);
  const who = child?.handle ?? (worktrees.own?.root === root && isWorking() && 'The agent');
  if (who) throw new UserError(`${who} is still working in ${name}. Wait or stop it, then /land.`);
}

/** What is landed is what was shown, even if the files change while the user reads. */
async function confirm(landing: Landing, { host, worktrees }: LandContext): Promise<Landing | undefined> {
  const { worktree, base, changes } = landing;
  const tree = await snapshot(worktree, changes, worktrees.env);
  const diffs = await diffsOf(worktree, changes, tree, worktrees.env);
  const diff = diffs.join('\n');
  const title = worktrees.own?.root === worktree.root && host.info.title;
  const message = oneLine(title || `Work from ${worktree.name}`, 72);
  const answer = await host.ask({
    kind: 'choice',
    title: `Land ${worktree.name} on ${base}?`,
    body:
      `${plural(diffs.length, 'file')} changed: ${describeStatus(changes)}.` +
      (diff.length > MAX_DIFF ? ` This is the start: /diff ${worktree.name} shows it whole.` : ''),
    diff: clip(diff, MAX_DIFF) || undefined,
    choices: [...waysToLand(changes, message), { id: 'no', label: 'Not now' }],
  });
  if (answer.type !== 'choice') return undefined;
  if (answer.id === 'all') return { ...landing, draft: { tree, message: answer.text?.trim() || message } };
  return answer.id === 'commits' ? landing : undefined;
}

function waysToLand({ ahead, uncommitted }: WorktreeChanges, initial: string): Choice[] {
  if (uncommitted === 0) return [{ id: 'commits', label: 'Land it' }];
  return [
    { id: 'all', label: 'Commit everything and land it', input: { initial, placeholder: 'commit message' } },
    ...(ahead > 0 ? [{ id: 'commits', label: `Land only the ${plural(ahead, 'commit')}` }] : []),
  ];
}

async function finish({ worktree, base, changes, draft }: Landing, context: LandContext): Promise<void> {
  const { host, worktrees } = context;
  const { name, root } = worktree;
  const landed = `Landed ${plural(changes.ahead + (draft ? 1 : 0), 'commit')} from ${name} on ${base}`;
  const { removed, kept } =
    worktrees.own?.root === root
      ? { removed: false, kept: undefined }
      : await worktrees.removeIfDone(worktree);
  const left = await worktrees.statusOf(worktree);
  const reason = holdsWork(left) ? describeStatus(left) : 'a session is open in it';
  const text = `${landed}. ${kept ?? (removed ? 'Removed the worktree.' : `Kept the worktree: ${reason}.`)}`;
  host.tell(text);
  host.post(
    { id: randomUUID(), kind: 'notice', title: landed, text: `The user ran /land. ${text}` },
    { quiet: true },
  );
}

async function offerToAgent(
  { worktree: { name, root }, base }: Landing,
  conflicts: string[],
  { host, supervisor }: LandContext,
): Promise<void> {
  const more = conflicts.length > MAX_NAMED ? ` and ${conflicts.length - MAX_NAMED} more` : '';
  const files =
    conflicts
      .slice(0, MAX_NAMED)
      .map((file) => oneLine(file))
      .join(', ') + more;
  host.tell(`${name} conflicts with ${base} in ${files}. Neither was changed.`, { level: 'warning' });
  const child = supervisor.all.findLast((each) => each.worktree?.record?.root === root);
  const choices = [
    { id: 'agent', label: `Have ${child?.handle ?? 'the agent'} resolve it`, detail: 'in the worktree' },
    { id: 'no', label: 'Leave it' },
  ];
  if ((await choose({ host }, { title: 'Resolve the conflict?', choices }))?.id !== 'agent') return;
  const text =
    `Worktree ${name} conflicts with ${base} in ${files}. In ${root}, commit any uncommitted work, ` +
    `merge ${base}, resolve the conflicts and commit. Leave ${base} as it is: I will /land again.`;
  if (child) child.send(text);
  else host.post({ id: randomUUID(), text });
}
