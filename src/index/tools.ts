import { z } from 'zod';
import { parseAgentName, unknownAgentMessage } from '../registry/agents.ts';
import { unlessAborted } from '../system/abort.ts';
import { messageOf, UserError } from '../system/errors.ts';
import type { History, SessionHit, SessionPage, SessionRef } from '../protocol/history.ts';
import { parseSessionRef, resolveSession } from './session-ref.ts';
import { oneLine, plural } from '../system/text.ts';
import type { Tool, ToolContext } from '../protocol/tool.ts';
import { defineTool, type Outcome } from '../tools/define-tool.ts';
import { titled } from '../tools/title.ts';
import { asBackground, asksForLatest, describeHit, describeItem, describeSession, recall } from './recall.ts';

const MAX_HITS = 5;
const GLIMPSE_LENGTH = 600;
const PAGE_ITEMS = 60;
const PAGE_LENGTH = 12_000;
const MESSAGE_LENGTH = 6000;
const RESULT_LENGTH = 500;

export interface HistoryAccess {
  /** Not called until a tool runs. */
  history(): Promise<History>;
  /** The session that the tools serve, if baton knows it. */
  current?: SessionRef;
}

type Summarised = Outcome & { summary: string };

export function historyTools(access: HistoryAccess): Tool[] {
  const recallTool = defineTool({
    name: 'session_recall',
    description:
      'Search past sessions of every coding agent here. The query "latest" lists the newest. file: who changed or read it.',
    schema: z.object({
      query: z.string().max(2000).optional(),
      agent: z.string().optional(),
      file: z.string().optional(),
    }),
    effect: 'read',
    run: async ({ query = '', agent, file }, context) =>
      unlessAborted(
        context.signal,
        findSessions(
          access,
          { query: query.trim(), agentName: agent?.trim(), file: file?.trim() || undefined },
          context,
        ),
      ),
    title: ({ query, agent, file }, result) => {
      const parts = [query && `"${oneLine(query)}"`, file && oneLine(file), agent && `in ${agent}`];
      return titled(parts.filter(Boolean).join(' ') || 'no query', result?.summary);
    },
  });
  const readTool = defineTool({
    name: 'session_read',
    description: 'Read a page of a past session. A negative offset counts from the end.',
    schema: z.object({ agent: z.string(), session_id: z.string(), offset: z.number().int().optional() }),
    effect: 'read',
    run: async ({ agent, session_id: id, offset = 0 }, { signal }) =>
      unlessAborted(signal, readPage(access, { agent, id }, offset)),
    title: ({ agent, session_id: id }, result) =>
      titled(result?.subject ?? `${agent}:${id}`, result?.summary),
  });
  return [recallTool, readTool];
}

async function findSessions(
  access: HistoryAccess,
  { query, agentName, file }: { query: string; agentName?: string; file?: string },
  { progress, workspace }: ToolContext,
): Promise<Summarised> {
  const agent = agentName ? parseAgentName(agentName) : undefined;
  if (agentName && !agent) throw new UserError(unknownAgentMessage(oneLine(agentName)));
  if (query === '' && !file)
    throw new UserError('The query is empty. Give words to look for, a file, or "latest".');

  const history = await access.history();
  const { problems } = await history
    .refresh(({ done, total }) => progress(`indexing ${done} of ${total}`))
    .catch((error: unknown) => {
      throw new UserError(`The history index could not be read: ${messageOf(error)}`);
    });
  const skipped = problems.length > 0 ? `\n${plural(problems.length, 'source')} could not be read.` : '';
  const search = (asked: { text: string; file?: string }): Promise<SessionHit[]> =>
    recall(history, { ...asked, agent, limit: MAX_HITS, here: workspace, current: access.current });

  const latest = asksForLatest(query);
  const hits = await search({ text: latest ? '' : query, file });
  const [best] = hits;
  if (!best) {
    const past = agent ? `past ${agent}` : 'past';
    const advice =
      query && !latest ? 'Try fewer or other words.' : 'Try the name of the file alone, or its folder.';
    return (await search({ text: '' })).length > 0
      ? { output: `No ${past} session matches. ${advice}${skipped}`, summary: 'no match' }
      : { output: `There are no ${past} sessions on this machine.${skipped}`, summary: 'no past sessions' };
  }
  const entries = hits.map(describeHit);
  if (latest && !file) entries[0] = await glimpse(history, best);
  return {
    output: `${asBackground(entries.join('\n\n'))}\nsession_read shows more of one.${skipped}`,
    summary: plural(hits.length, 'session'),
  };
}

/** How the session began, and where it stopped. */
async function glimpse(history: History, hit: SessionHit): Promise<string> {
  const { items, latest, total } = await history.read(hit, { first: 2, last: 3 });
  const [start, end] = [items, latest].map((part) => part.map((item) => describeItem(item, GLIMPSE_LENGTH)));
  const gap = total > items.length + latest.length ? '…' : '';
  return [describeSession(hit), start, gap, end].flat().filter(Boolean).join('\n');
}

async function readPage(
  access: HistoryAccess,
  { agent, id }: SessionRef,
  offset: number,
): Promise<Summarised & { subject: string }> {
  const history = await access.history();
  // Models often pass the whole agent:id that a hit shows.
  const session = await resolveSession(history, { agent, ...parseSessionRef(id) });
  const start = offset < 0 ? Math.max(0, (await history.read(session, {})).total + offset) : offset;
  const page = await history.read(session, { offset: start, first: PAGE_ITEMS });
  if (page.items.length === 0) {
    throw new UserError(`The session has ${plural(page.total, 'entry', 'entries')}. Use a smaller offset.`);
  }
  const entries = fittingEntries(page);
  const end = start + entries.length;
  const summary = `${start + 1}–${end} of ${page.total}`;
  const next = end < page.total ? `Go on with offset ${end}.` : 'That is the end.';
  const text = [describeSession(session), ...entries.filter(Boolean)].join('\n');
  const subject = `${session.agent} "${oneLine(session.title, 40)}"`;
  return { output: `${asBackground(text)}\nEntries ${summary}. ${next}`, summary, subject };
}

/** At least one, so that paging always moves on. */
function fittingEntries({ items }: SessionPage): string[] {
  let left = PAGE_LENGTH;
  return items
    .map((item) => describeItem(item, item.type === 'tool' ? RESULT_LENGTH : MESSAGE_LENGTH))
    .filter((entry, index) => (left -= entry.length) >= 0 || index === 0);
}
