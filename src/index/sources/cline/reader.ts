import { join } from 'node:path';
import { CLINE_EDITORS, CLINE_EXTENSION } from '../../../registry/agents/cline.ts';
import { editorDataFolders } from '../agent-homes.ts';
import type { Reader } from '../reader.ts';
import { listSessions } from './sessions.ts';
import { listTasks } from './tasks.ts';

export const clineReader: Reader = {
  list(context) {
    const { env, paths } = context;
    const data = env.CLINE_DATA_DIR || join(env.CLINE_DIR || join(paths.home, '.cline'), 'data');
    const editors = editorDataFolders(context)
      .flatMap((folder) => CLINE_EDITORS.map((editor) => join(folder, editor)))
      .concat(join(paths.home, '.vscode-server/data'));
    const extensions = editors.map((editor) => join(editor, CLINE_EXTENSION));
    return [
      ...listSessions(env.CLINE_SESSION_DATA_DIR || join(data, 'sessions'), context),
      // The JetBrains plugin and early versions of the CLI keep tasks in Cline's own folder.
      ...[data, ...extensions].flatMap((folder) => listTasks(folder, context)),
    ];
  },
};
