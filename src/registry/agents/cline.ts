import type { AgentDescriptor } from '../descriptor.ts';

/** The editors whose extension folders may hold tasks. */
export const CLINE_EDITORS = ['Code', 'Code - Insiders', 'VSCodium', 'Cursor', 'Windsurf'];
export const CLINE_EXTENSION = 'User/globalStorage/saoudrizwan.claude-dev';

export const cline: AgentDescriptor = {
  name: 'cline',
  label: 'Cline',
  command: 'cline',
  install: 'npm install -g cline',
  reader: async () => (await import('../../index/sources/cline/reader.ts')).clineReader,
  stores: [
    '~/.cline/data',
    '$CLINE_DIR',
    '$CLINE_DATA_DIR',
    '$CLINE_SESSION_DATA_DIR',
    `~/.vscode-server/data/${CLINE_EXTENSION}`,
    ...['~/.config', '$XDG_CONFIG_HOME', '~/Library/Application Support'].flatMap((folder) =>
      CLINE_EDITORS.map((editor) => `${folder}/${editor}/${CLINE_EXTENSION}`),
    ),
  ],
  launcher: {
    resumeArgs: (id) => ['--id', id],
    // An extension names a task by its time alone.
    isEditors: (id) => /^\d+$/.test(id),
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).clineHandOff,
  },
  driver: {
    args: ['--acp', '--auto-approve', 'false'],
    // Its source says that it asks, but over ACP it needs a login, so that is unchecked.
    asks: false,
    // It accepts them, and starts none.
    takesMcpServers: false,
    load: async () =>
      (await import('../../agents/drivers/acp/plain.ts')).plainAcpDriver('Cline', 'Run `cline auth`.'),
  },
};
