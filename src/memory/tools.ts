import { z } from 'zod';
import { oneLine, plural, tagged } from '../system/text.ts';
import type { Access, Tool } from '../protocol/tool.ts';
import { defineTool, MAX_OUTPUT } from '../tools/define-tool.ts';
import type { Memory } from './memory.ts';
import { describeNote, NOTE_TYPES, type NoteScope, SCOPES } from './note.ts';
import { presentNote } from './present.ts';
import { searchNotes } from './ranking.ts';

const PAGE = MAX_OUTPUT - 2000;

interface MemoryToolOptions {
  /** Such as `() => openMemory(place)`. */
  memory(): Promise<Memory>;
  /** Whether a change to the project's notes needs approval, as one to the user's always does. */
  strict?(): boolean;
}

const scope = z.enum(SCOPES).optional();
const named = z.object({ file_name: z.string().min(1), scope });

/** They need no session. A result's `metadata.note` is the path of the note that the model now knows. */
export function memoryTools({ memory, strict }: MemoryToolOptions): Tool[] {
  const access = (args: { scope?: NoteScope }): Access => ({
    effect: args.scope === 'user' || strict?.() ? 'write' : 'internal',
  });
  return [
    defineTool({
      name: 'memory_save',
      description: 'Save or replace a note for later sessions. scope "user" applies in every project.',
      schema: named.extend({
        name: z.string().trim().min(1),
        description: z.string().describe('One line, with the words to find it by'),
        type: z.enum(NOTE_TYPES),
        content: z.string(),
      }),
      effect: 'write',
      access: (args) => ({
        ...access(args),
        detail: `As ${args.file_name}, for ${args.scope === 'user' ? 'every' : 'this'} project: ${args.description}`,
      }),
      preview: async ({ content }) => content.trim().replace(/^/gm, '+'),
      async run({ file_name, scope: where = 'project', content, ...header }) {
        const path = await (await memory()).folders[where].save(file_name, { ...header, body: content });
        return { output: `Saved ${path}`, metadata: { note: path } };
      },
      title: ({ type, name }) => `${type}: ${name}`,
    }),
    defineTool({
      name: 'memory_read',
      description: 'Read a note.',
      schema: named.extend({ offset: z.int().min(0).optional() }),
      effect: 'read',
      async run({ file_name, scope: where, offset }) {
        const note = await (await memory()).find(file_name, where);
        return { output: presentNote(note, PAGE, offset), metadata: { note: note.path } };
      },
      title: ({ file_name }) => file_name.trim() || 'memory',
    }),
    defineTool({
      name: 'memory_list',
      description: 'List the notes.',
      schema: z.object({ offset: z.int().min(0).optional() }),
      effect: 'read',
      async run({ offset = 0 }) {
        const { notes, problems } = await (await memory()).list();
        const count = plural(notes.length, 'memory', 'memories');
        const rows = notes.slice(offset).map(describeNote);
        const page = pageOf(rows, (shown) => `Go on with offset ${offset + shown}.`);
        return { count, output: [count, ...page, ...problems].join('\n') };
      },
      title: (_, result) => result?.count ?? 'list memories',
    }),
    defineTool({
      name: 'memory_search',
      description: 'Find the notes that have all these words.',
      schema: z.object({ query: z.string().trim().min(1).max(1000) }),
      effect: 'read',
      async run({ query }) {
        const { notes, problems } = await (await memory()).list();
        const hits = searchNotes(notes, query);
        const count = plural(hits.length, 'match', 'matches');
        const rows = hits.map(({ note, preview }) => `${describeNote(note)}\n  ${preview}`);
        const page = pageOf(rows, () => 'Add a word to narrow it.');
        return { count, output: [count, ...page, ...problems].join('\n') };
      },
      title: ({ query }, result) => `"${oneLine(query, 100)}"${result ? ` · ${result.count}` : ''}`,
    }),
    defineTool({
      name: 'memory_delete',
      description: 'Delete a wrong or outdated note.',
      schema: named,
      effect: 'write',
      access,
      async run({ file_name, scope: where = 'project' }) {
        return { output: `Deleted ${(await (await memory()).delete(file_name, where)).path}` };
      },
      title: ({ file_name }) => file_name.trim() || 'memory',
    }),
  ];
}

/** The rows that fit in one result, and what to do about the rest. */
function pageOf(rows: string[], advice: (shown: number) => string): string[] {
  if (rows.length === 0) return [];
  let room = PAGE;
  const shown = rows.filter((row) => (room -= row.length + 1) >= 0);
  const left = rows.length - shown.length;
  return [tagged('memory', shown.join('\n')), ...(left > 0 ? [`${left} more. ${advice(shown.length)}`] : [])];
}
