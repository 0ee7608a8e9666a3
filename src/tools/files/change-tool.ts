import type { z } from 'zod';
import type { Tool } from '../../protocol/tool.ts';
import { defineTool } from '../define-tool.ts';
import { locate, type LocatedPath } from '../../system/locate.ts';
import { titled } from '../title.ts';
import { countsOf, type Diff, diffTexts } from '../../workspace/diff.ts';
import { loadFile, saveFile } from './disk.ts';
import { encode, type Encoding } from '../../system/encoding.ts';
import { type ModelView, refusePlaceholders } from './distortion.ts';
import type { SeenFiles } from './seen-files.ts';

/** What the file tools of one session share. */
export interface FileScope {
  seen: SeenFiles;
  modelView: ModelView;
  home: string;
}

interface TextChange {
  before: string;
  after: string;
  encoding: Encoding;
  /** What the model is told once it is done. */
  report: string;
  /** The whole new text as the model gave it, if it did. */
  given?: string;
}

interface ChangeTool<Schema extends z.ZodObject> {
  name: string;
  description: string;
  schema: Schema;
  /** Works out the change to a file, which has no bytes if it does not exist. */
  plan(
    args: z.output<Schema>,
    place: LocatedPath,
    bytes: Buffer | undefined,
  ): TextChange | Promise<TextChange>;
}

/** A tool that changes one file. It plans again when it runs, as the file may have changed during approval. */
export function defineChangeTool<Schema extends z.ZodObject & z.ZodType<{ path: string }>>(
  { seen, modelView, home }: FileScope,
  { plan, ...tool }: ChangeTool<Schema>,
): Tool {
  async function planChange(
    args: z.output<Schema>,
    workspace: string,
  ): Promise<{ diff: Diff; report: string; save(): Promise<void> }> {
    const place = locate(args.path, workspace, home);
    const existing = await loadFile(place);
    if (existing) await seen.refuseIfStale(place, existing);
    const { before, after, encoding, report, given } = await plan(args, place, existing);
    await refusePlaceholders(place, { before, after }, modelView);
    const bytes = encode(after, encoding);
    const save = async (): Promise<void> => {
      await saveFile(place, bytes);
      await seen.record(place, bytes, given === undefined ? undefined : { text: given, first: 1 });
    };
    return { diff: diffTexts(before, after), report, save };
  }

  return defineTool({
    ...tool,
    effect: 'write',
    access: ({ path }, workspace) => ({ paths: [locate(path, workspace, home).absolute] }),
    preview: async (args, workspace) => (await planChange(args, workspace)).diff.text,
    async run(args, { workspace, signal }) {
      const { diff, report, save } = await planChange(args, workspace);
      signal.throwIfAborted();
      await save();
      return { output: report, diff: diff.text, counts: countsOf(diff) };
    },
    title: ({ path }, result, workspace) => titled(locate(path, workspace, home).shown, result?.counts),
  });
}
