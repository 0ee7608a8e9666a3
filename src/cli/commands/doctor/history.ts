import { openHistory } from '../../../index/history.ts';
import { plural } from '../../../system/text.ts';
import type { Check, Finding } from './check.ts';

const MAX_LISTED = 5;

export const historyCheck: Check = {
  name: 'Index',
  async run({ paths, env }) {
    const history = await openHistory(paths, env);
    try {
      const { sessions, problems } = await history.refresh();
      await history.search({ text: 'baton', limit: 1 });
      const unread = problems
        .slice(0, MAX_LISTED)
        .map(({ source, reason }) => `Could not read ${source}: ${reason}`);
      if (problems.length > MAX_LISTED) unread.push(`${problems.length - MAX_LISTED} more could not be read`);
      return [
        { status: 'ok', text: `${plural(sessions, 'session')} in ${paths.indexDb}` },
        ...unread.map((text): Finding => ({ status: 'problem', text })),
      ];
    } finally {
      await history.close();
    }
  },
};
