import type { SessionHit } from '../../protocol/history.ts';
import { oneLine, inertJson } from '../../system/text.ts';
import { age } from '../../tui/views/time.ts';

const BOLD = 1;
const DIM = 2;

export function hitsAsJson(hits: SessionHit[]): string {
  const listed = hits.map(({ agent, id, workspace, title, updatedAt, snippet, resumable }) => ({
    agent,
    id,
    workspace,
    title,
    updatedAt: new Date(updatedAt).toISOString(),
    snippet,
    resumable,
  }));
  return `${inertJson(listed, 2)}\n`;
}

export function hitsAsText(hits: SessionHit[], home: string, output: NodeJS.WriteStream): string {
  const styled = output.isTTY && output.hasColors();
  const style = (code: number, text: string): string => (styled ? `\u001b[${code}m${text}\u001b[22m` : text);

  const blocks = hits.map((hit) => {
    const folder = `${hit.workspace}/`.startsWith(`${home}/`)
      ? `~${hit.workspace.slice(home.length)}`
      : hit.workspace;
    const facts = [
      `${hit.agent}:${hit.id}`,
      folder,
      age(Date.now() - hit.updatedAt),
      !hit.resumable && 'transcript deleted',
    ];
    const snippet = hit.highlights.reduceRight(
      (text, [start, end]) => text.slice(0, start) + style(BOLD, text.slice(start, end)) + text.slice(end),
      hit.snippet,
    );
    const lines = [style(BOLD, hit.title), style(DIM, oneLine(facts.filter(Boolean).join(' · '), 500))];
    if (hit.snippet !== hit.title) lines.push(snippet);
    return `${lines.join('\n  ')}\n`;
  });
  return blocks.join('\n');
}
