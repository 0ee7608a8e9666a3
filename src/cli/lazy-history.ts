import type { History } from '../protocol/history.ts';

export interface LazyHistory {
  open(): Promise<History>;
  close(): Promise<void>;
}

/** One index for the whole process, whose code is not loaded unless something searches. */
export function lazyHistory(): LazyHistory {
  let opened: Promise<History> | undefined;
  return {
    open: () => (opened ??= load()),
    close: async () => opened?.then((history) => history.close()).catch(() => {}),
  };
}

async function load(): Promise<History> {
  const [{ openHistory }, { locatePaths }] = await Promise.all([
    import('../index/history.ts'),
    import('../config/paths.ts'),
  ]);
  return openHistory(locatePaths(process.env), process.env);
}
