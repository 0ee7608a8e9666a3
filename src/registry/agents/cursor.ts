import type { AgentDescriptor } from '../descriptor.ts';

/** Starts the id of a chat that was held in the editor, which the CLI cannot resume. */
export const EDITOR_CHAT = 'ide-';

export const cursor: AgentDescriptor = {
  name: 'cursor',
  label: 'Cursor',
  command: 'cursor-agent',
  install: 'the installer at https://cursor.com/cli',
  stores: [
    '~/.cursor/projects',
    '$CURSOR_CONFIG_DIR',
    '~/.config/Cursor',
    '$XDG_CONFIG_HOME/Cursor',
    '~/Library/Application Support/Cursor',
  ],
  reader: async () => (await import('../../index/sources/cursor/reader.ts')).cursorReader,
  // No hand-off: its interface is known to take a first prompt only as an argument.
  launcher: {
    resumeArgs: (id) => (id.startsWith(EDITOR_CHAT) ? undefined : ['--resume', id]),
    boundToFolder: true,
  },
  driver: {
    args: ['acp'],
    asks: false,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/plain.ts')).plainAcpDriver(
        'Cursor',
        'Run `cursor-agent login`.',
      ),
  },
};
