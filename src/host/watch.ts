import { mkdirSync, watch } from 'node:fs';
import { connect, type Socket } from 'node:net';
import type { Paths } from '../config/paths.ts';
import type { LiveSession } from '../protocol/live.ts';
import { listed, Registry } from './registry.ts';

/** Several hosts often change at once. */
const GATHER_MS = 50;

/**
 * Calls back with this machine's live sessions now and at each change, and runs nothing in between. A host that is killed
 * changes no file, so a silent connection to each one tells when it has gone.
 */
export function watchLive(paths: Paths, onChange: (sessions: LiveSession[]) => void): () => void {
  const registry = new Registry(paths);
  const sockets = new Map<string, Socket>();
  let timer: NodeJS.Timeout | undefined;
  let shown: string | undefined;
  let isStopped = false;

  const lookSoon = (): void => {
    if (!isStopped) timer ??= setTimeout(look, GATHER_MS).unref();
  };
  function look(): void {
    timer = undefined;
    const entries = registry.live();
    for (const { socket: path } of entries) {
      if (!sockets.has(path))
        sockets.set(
          path,
          connect(path)
            .on('error', () => {})
            .on('close', lookSoon)
            .resume()
            .unref(),
        );
    }
    for (const [path, socket] of sockets) {
      if (socket.destroyed && !entries.some((entry) => entry.socket === path)) sockets.delete(path);
    }
    const sessions = entries.map(listed);
    const text = JSON.stringify(sessions);
    if (text !== shown) onChange(sessions);
    shown = text;
  }

  mkdirSync(registry.folder, { recursive: true, mode: 0o700 });
  const watcher = watch(registry.folder, { persistent: false }, lookSoon).on('error', () => {});
  look();
  return () => {
    isStopped = true;
    clearTimeout(timer);
    watcher.close();
    for (const socket of sockets.values()) socket.destroy();
  };
}
