import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { type DrivenAgent, installedAmong } from '../../agents/drivers/list.ts';
import type { AgentsFeature } from '../../agents/feature.ts';
import type { Permissions } from '../../permissions/permissions.ts';
import { realPath } from '../../permissions/real-path.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Model } from '../../protocol/model.ts';
import type { Choice } from '../../protocol/question.ts';
import { UserError } from '../../system/errors.ts';
import { oneLine, plural } from '../../system/text.ts';
import { type ChangeSources, changesToReview, type ReviewScope } from './changes.ts';
import { reviewTask } from './task.ts';

/** In characters: about 30,000 tokens, which leaves any vendor's model room to read on. */
const MAX_ROOM = 120_000;
const SCOPE = /(?:^|\s)--(?:(uncommitted)|(base|commit)[\s=]+(\S+))(?=\s|$)/;
const USAGE = 'Type /review [agent] [--uncommitted | --base BRANCH | --commit SHA] [focus].';

export interface ReviewOptions extends Pick<ChangeSources, 'env' | 'undo'> {
  agents: Pick<AgentsFeature, 'supervisor' | 'catalogue'>;
  permissions: Pick<Permissions, 'denyRules' | 'ruleAgainstAgent'>;
  vendors(): DrivenAgent[];
  /** baton's own, if one is set. */
  model(): Model | undefined;
}

/** Starts a read-only sub-agent on the changes. Its findings reach the inbox as any sub-agent's answer does. */
export async function startReview(
  host: SessionHost,
  argument: string,
  options: ReviewOptions,
): Promise<void> {
  const { agents, env, undo } = options;
  const { named, scope, focus } = parseArgument(argument, [
    'baton',
    ...options.vendors().map(({ name }) => name),
  ]);
  const workspace = await realPath(host.info.workspace);
  const changes = await changesToReview(scope, { workspace, env, undo });
  const deny = await options.permissions.denyRules();
  const isDenied = (path: string): boolean => deny.forPath('read', path) !== undefined;
  const files = changes.files.filter(({ paths }) => !paths.some(isDenied));
  const withheld = changes.files.length - files.length;
  if (files.length === 0)
    throw new UserError(
      `There is nothing to review: your deny rules cover every file in ${changes.subject}.`,
    );

  const what = `${changes.subject} (${plural(files.length, 'file')})`;
  const agent = named ?? (await chooseReviewer(host, what, options));
  if (!agent) return;
  const setup = await (await agents.catalogue()).setUp({ agent });
  // A token is about four characters, so the diff takes a quarter of the window.
  const room = Math.min((!setup.agent && (await options.model()?.contextWindow())) || MAX_ROOM, MAX_ROOM);
  const { task, shortened } = await reviewTask({ ...changes, files }, { focus, room, withheld });

  const hidden = changes.files
    .flatMap(({ paths }) => paths)
    .filter((path) => isDenied(path) && existsSync(path));
  const role = { ...setup.role, readOnly: true, hidden };
  const reviewer = agents.supervisor.spawn(task, { ...setup, name: 'review', role });
  // The user asked for these words, and not for the model's account of them.
  void reviewer
    .ended()
    .then((report) => report?.state === 'done' && host.tell(report.text, { format: 'markdown' }));
  const { handle } = reviewer;
  const title = `Started ${handle} · ${agent} reviews ${what}`;
  const text =
    `The user had ${agent} review ${what}, as the sub-agent ${handle}. Its findings will come as a notice. ` +
    'The user will see them too. Say briefly which you agree with, and change nothing for them unless the user asks.';
  host.post({ id: randomUUID(), kind: 'notice', title, text }, { quiet: true });
  const remarks = [
    withheld > 0 && `Your deny rules kept ${plural(withheld, 'file')} out of the diff.`,
    shortened > 0 &&
      `The diff is too large to send whole, so ${agent} must read ${plural(shortened, 'file')} itself.`,
  ].filter(Boolean);
  if (remarks.length > 0) host.tell(remarks.join(' '));
}

function parseArgument(
  argument: string,
  agents: string[],
): { named?: string; scope?: ReviewScope; focus: string } {
  const [flag = '', uncommitted, type, revision] = SCOPE.exec(argument) ?? [];
  const rest = argument.replace(flag, '').trim();
  const [first = ''] = rest.split(/\s/, 1);
  const named = agents.find((name) => name === first.toLowerCase());
  const focus = named ? rest.slice(first.length).trim() : rest;
  if (focus.startsWith('--')) throw new UserError(`"${oneLine(focus, 30)}" was not understood. ${USAGE}`);
  if (revision) return { named, focus, scope: { type: type === 'base' ? 'base' : 'commit', revision } };
  return { named, focus, scope: uncommitted ? { type: 'uncommitted' } : undefined };
}

/** Code goes to another vendor only if the user names it or chooses it. */
async function chooseReviewer(
  host: SessionHost,
  what: string,
  { vendors, env, model, permissions }: ReviewOptions,
): Promise<string | undefined> {
  const main = host.info.agent;
  // One that cannot be made to ask cannot be held to reading.
  const installed = (await installedAmong(vendors(), env)).filter(({ asks }) => asks);
  const candidates = [...installed, ...(model() ? [{ name: 'baton', label: "baton's own model" }] : [])];
  const choices: Choice[] = [];
  for (const { name, label } of candidates) {
    if (name !== main && !(await permissions.ruleAgainstAgent([name]))) choices.push({ id: name, label });
  }
  if (choices.length === 0) {
    host.tell(`No other agent is available, so ${main} reviews in a fresh context.`);
    return main;
  }
  const answer = await host.ask({
    kind: 'choice',
    title: `Who should review ${what}?`,
    body: 'It gets the diff, and can read your code but not change it.',
    choices,
  });
  if (answer.type === 'unattended')
    throw new UserError(`Name the reviewer, as in: /review ${choices[0]?.id}`);
  return answer.type === 'choice' ? answer.id : undefined;
}
