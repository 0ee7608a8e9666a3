import { stat } from 'node:fs/promises';
import type { Feature, SessionHost } from '../protocol/feature.ts';
import { locate } from '../system/locate.ts';
import { oneLine, withoutMentions } from '../system/text.ts';
import { refusalToAttach } from './attached-images.ts';
import type { Gate } from './gate.ts';

/** Wider than baton's own mentions, since each agent has its own idea of where one starts and ends. */
const MENTION = /(?<![\w\\])@(?:"([^"\n]{1,1000})"|(\S{1,1000}))/g;

/** Another vendor's agent may attach an `@file` with no call to approve, so it gets no mention that a rule forbids. */
export function vendorMentionRules(host: SessionHost, gate: Gate, home: string): Feature {
  return {
    async beforeTurn(prompt, signal) {
      for (const path of pathsIn(prompt)) {
        const place = locate(path, host.info.workspace, home);
        if (!(await stat(place.absolute).catch(() => undefined))) continue;
        const reason = await refusalToAttach(gate, place.absolute, signal);
        if (reason === undefined) continue;
        host.tell(`${oneLine(place.shown)} was not attached. ${reason}`, { level: 'warning' });
        return {
          title: 'No file was attached',
          text: 'None of the files that this message mentions was attached.',
          reworded: withoutMentions(prompt),
        };
      }
      return undefined;
    },
  };
}

/** Each mention as it stands, without its line numbers, and without the punctuation after it. */
function pathsIn(prompt: string): Set<string> {
  const paths = Array.from(prompt.matchAll(MENTION), ([, quoted, bare = '']) => quoted ?? bare);
  return new Set(
    paths.flatMap((path) => [path, path.replace(/#.*/, ''), path.replace(/\W+$/, '')]).filter(Boolean),
  );
}
