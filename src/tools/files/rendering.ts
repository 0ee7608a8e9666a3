import type { LocatedPath } from '../../system/locate.ts';

/** What `read` shows of a file whose own bytes would tell the model little. */
export interface Rendering {
  text: string;
  /** Such as `12 pages`. */
  summary: string;
  /** Tells the model that this is not the file itself. */
  note: string;
}

type Renderer = (bytes: Buffer, signal: AbortSignal) => Promise<Rendering | undefined>;

export function isNotebook({ absolute }: LocatedPath): boolean {
  return /\.ipynb$/i.test(absolute);
}

export function rendererFor(place: LocatedPath, start: Buffer): Renderer | undefined {
  const { absolute, shown } = place;
  const head = start.toString('latin1', 0, 1024);
  // Readers allow some bytes before the signature, but any text may quote it.
  if (head.startsWith('%PDF-') || (/\.pdf$/i.test(absolute) && head.includes('%PDF-')))
    return async (bytes, signal) => (await import('./pdf.ts')).renderPdf(shown, bytes, signal);
  if (isNotebook(place)) return async (bytes) => (await import('./notebook.ts')).renderNotebook(bytes);
  return undefined;
}
