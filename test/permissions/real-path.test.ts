import { expect, test, vi } from 'vitest';
import { realPath } from '../../src/permissions/real-path.ts';
import { pretendMacOs } from '../support/platform.ts';

vi.mock('node:fs/promises', async (original) => ({
  ...(await original()),
  async realpath(path: string) {
    const stored = ['/Users/dev/.ssh', '/System/Volumes/Data/Users/dev'];
    return stored.find((name) => name.toLowerCase() === path.toLowerCase()) ?? Promise.reject(new Error());
  },
}));

test.each([
  ['/users/DEV/.SSH', '/Users/dev/.ssh'],
  ['/users/DEV/.SSH/New/File', '/Users/dev/.ssh/New/File'],
  ['/system/volumes/data/users/dev/a', '/Users/dev/a'],
  ['/Nowhere', '/Nowhere'],
])('on macOS, %s leads to %s', async (path, real) => {
  pretendMacOs();
  expect(await realPath(path)).toBe(real);
});
