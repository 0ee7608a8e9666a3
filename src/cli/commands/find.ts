import { resolve } from 'node:path';
import { describeFileMatch } from '../../protocol/file-match.ts';
import { Searcher } from '../../index/search/searcher.ts';
import { parseAgentName, unknownAgentMessage } from '../../registry/agents.ts';
import { UsageError } from '../../system/errors.ts';
import type { HistoryQuery, SessionHit } from '../../protocol/history.ts';
import { abbreviateHome } from '../../system/locate.ts';
import { oneLine, inertJson } from '../../system/text.ts';
import { EXIT } from '../options.ts';
import { refreshWithProgress, withIndex } from './local-index.ts';
import { parseSince } from './since.ts';
import { age } from '../../tui/text/units.ts';

const BOLD = 1;
const DIM = 2;

const DEFAULT_LIMIT = 20;
const MAX_LIMIT = 100_000;

export interface FindOptions {
  agent?: string;
  workspace?: string;
  since?: string;
  file?: string;
  limit?: string;
  refresh: boolean;
  json?: boolean;
}

export async function find(text: string, options: FindOptions): Promise<number> {
  const query = toQuery(text, options);
  return withIndex(async ({ db, paths }) => {
    if (options.refresh) await refreshWithProgress({ db, paths });
    const hits = new Searcher(db, paths).search(query);
    if (hits.length > 0 && hits.every((hit) => hit.partial))
      process.stderr.write('No session has all of these words. The closest:\n\n');
    if (options.json) process.stdout.write(hitsAsJson(hits));
    else if (hits.length > 0) process.stdout.write(hitsAsText(hits, paths.home, process.stdout));
    else
      process.stderr.write(
        `No sessions found.${options.refresh ? '' : ' Leave out --no-refresh to look for new ones.'}\n`,
      );
    return EXIT.done;
  });
}

function toQuery(text: string, { agent, workspace, since, file, limit }: FindOptions): HistoryQuery {
  return {
    text,
    file,
    here: process.cwd(),
    agent: agent === undefined ? undefined : parseAgent(agent),
    workspace: workspace === undefined ? undefined : resolve(workspace),
    since: since === undefined ? undefined : parseSince(since),
    limit: limit === undefined ? DEFAULT_LIMIT : parseLimit(limit),
  };
}

function parseAgent(text: string): string {
  const agent = parseAgentName(text);
  if (!agent) throw new UsageError(unknownAgentMessage(text));
  return agent;
}

function parseLimit(text: string): number {
  const limit = Number(text);
  if (/^\d+$/.test(text) && limit >= 1 && limit <= MAX_LIMIT) return limit;
  throw new UsageError(`--limit takes a whole number from 1 to ${MAX_LIMIT}, not "${oneLine(text)}".`);
}

function hitsAsJson(hits: SessionHit[]): string {
  const listed = hits.map(({ agent, id, workspace, title, updatedAt, snippet, resumable, file }) => ({
    agent,
    id,
    workspace,
    title,
    updatedAt: new Date(updatedAt).toISOString(),
    snippet,
    resumable,
    ...(file && { file: { ...file, at: new Date(file.at).toISOString() } }),
  }));
  return `${inertJson(listed, 2)}\n`;
}

function hitsAsText(hits: SessionHit[], home: string, output: NodeJS.WriteStream): string {
  const styled = output.isTTY && output.hasColors();
  const style = (code: number, text: string): string => (styled ? `\u001b[${code}m${text}\u001b[22m` : text);

  const blocks = hits.map((hit) => {
    const facts = [
      `${hit.agent}:${hit.id}`,
      abbreviateHome(hit.workspace, home),
      age(Date.now() - hit.updatedAt),
      !hit.resumable && 'transcript deleted',
    ];
    const snippet = hit.highlights.reduceRight(
      (text, [start, end]) => text.slice(0, start) + style(BOLD, text.slice(start, end)) + text.slice(end),
      hit.snippet,
    );
    const lines = [style(BOLD, hit.title), style(DIM, oneLine(facts.filter(Boolean).join(' · '), 500))];
    if (hit.file) lines.push(`${oneLine(describeFileMatch(hit), 300)} · ${age(Date.now() - hit.file.at)}`);
    if (hit.file ? hit.highlights.length > 0 : hit.snippet !== hit.title) lines.push(snippet);
    return `${lines.join('\n  ')}\n`;
  });
  return blocks.join('\n');
}
