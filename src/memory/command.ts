import type { SessionHost, SlashCommand } from '../protocol/feature.ts';
import { oneLine, plural } from '../system/text.ts';
import type { Memory } from './memory.ts';
import type { Note } from './note.ts';
import { searchNotes } from './ranking.ts';

/** `/memory`: pick a note, read it, and keep or delete it. */
export function memoryCommand(host: SessionHost, open: () => Promise<Memory>): SlashCommand {
  async function pick(notes: Note[]): Promise<Note | undefined> {
    const answer = await host.ask({
      kind: 'choice',
      title: plural(notes.length, 'memory', 'memories'),
      choices: notes.map(({ path, name, scope, type, description }) => ({
        id: path,
        label: oneLine(name, 40),
        detail: [scope === 'user' ? 'all projects' : type, description].filter(Boolean).join(' · '),
      })),
    });
    return notes.find(({ path }) => answer.type === 'choice' && answer.id === path);
  }

  async function review(memory: Memory, note: Note): Promise<void> {
    host.tell(`**${note.name}** · ${note.file}\n\n${note.body}`, { format: 'markdown', passing: true });
    const answer = await host.ask({
      kind: 'choice',
      title: note.name,
      body: `To change it: baton memory edit ${note.file}${note.scope === 'user' ? ' --scope user' : ''}`,
      choices: [
        { id: 'keep', label: 'Keep it', refuses: true },
        { id: 'delete', label: 'Delete it' },
      ],
    });
    if (answer.type !== 'choice' || answer.id !== 'delete') return;
    await memory.folders[note.scope].delete(note);
    host.tell(`Deleted the memory ${note.file}.`);
  }

  return {
    name: 'memory',
    summary: 'Read or delete the saved notes',
    argument: '[words]',
    async run(argument) {
      const memory = await open();
      const { notes, problems } = await memory.list();
      for (const problem of problems) host.tell(problem, { level: 'warning' });
      if (notes.length === 0) return host.tell('No memories yet. Ask baton to remember something.');
      const query = argument.trim();
      const listed = query ? searchNotes(notes, query).map(({ note }) => note) : notes;
      if (listed.length === 0) return host.tell(`No memory has "${oneLine(query)}". /memory lists them all.`);
      const note = await pick(listed);
      if (note) await review(memory, note);
    },
  };
}
