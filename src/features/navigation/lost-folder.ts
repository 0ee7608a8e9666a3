import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf } from '../../system/errors.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import type { Choice } from '../../protocol/question.ts';
import { isFolderGone } from '../../system/folder.ts';
import type { SessionManager } from '../../session/manager.ts';
import { choose } from '../model-choice/dialogue.ts';
import { expandHome } from '../../system/locate.ts';

interface LostFolderOptions {
  manager: SessionManager;
  home: string;
  /** Whether there is a user to ask. */
  attended: boolean;
}

export const folderIsGone = (workspace: string): string =>
  `This session's folder, ${workspace}, was moved or deleted.`;

/** Stops a session whose folder is gone before anything can make it again, and asks where to go on. */
export function lostFolderFeature(
  host: SessionHost,
  { manager, home, attended }: LostFolderOptions,
): Feature {
  const { workspace } = host.info;
  let asking = false;

  async function pickFolder(): Promise<string | undefined> {
    // The process's own folder follows a rename, so this is most often the new name.
    const here = await realpath('.').catch(() => undefined);
    // Node remembers the old name, and execa would start programs there.
    if (here) process.chdir(here);
    const choices: Choice[] = [
      ...(here ? [{ id: 'here', label: `Go on in ${here}` }] : []),
      { id: 'other', label: 'Go on in another folder', input: { placeholder: 'Its path' } },
      { id: 'later', label: 'Not now', refuses: true },
    ];
    for (let body = folderIsGone(workspace); ;) {
      const answer = await choose({ host }, { title: 'Where should this session go on?', body, choices });
      if (!answer || answer.id === 'later') return undefined;
      if (answer.id === 'here') return here;
      const folder = resolve(here ?? home, expandHome(answer.text, home));
      if (answer.text && !isFolderGone(folder)) return realpath(folder);
      body = answer.text ? `${folder} is not a folder.` : 'Type the path of a folder.';
    }
  }

  async function ask(thenSend: boolean): Promise<void> {
    if (asking) return;
    asking = true;
    try {
      const folder = await pickFolder();
      if (!folder) return;
      await manager.moveTo(folder);
      if (thenSend) manager.send({ type: 'release' });
    } catch (error) {
      host.tell(messageOf(error), { level: 'error', passing: true });
    } finally {
      asking = false;
    }
  }

  /** Why nothing may be done, if the folder is gone. The interrupt keeps the user's messages waiting. */
  function stop(thenSend = false): string | undefined {
    if (!isFolderGone(workspace)) return undefined;
    if (attended) {
      host.interrupt();
      void ask(thenSend);
    }
    return `${folderIsGone(workspace)} Nothing can be done until the user resumes the session in another.`;
  }

  return {
    open() {
      if (attended && isFolderGone(workspace)) void ask(false);
    },
    async beforeTurn(_, signal) {
      const refusal = stop(true);
      signal.throwIfAborted();
      return refusal ? { refusal } : undefined;
    },
    async beforeApproval() {
      const reason = stop();
      return reason ? { decision: 'deny', reason } : undefined;
    },
    // It may have gone while the user was being asked.
    async beforeCall() {
      const refusal = stop();
      return refusal ? { refusal } : undefined;
    },
  };
}
