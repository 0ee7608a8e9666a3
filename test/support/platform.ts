import { onTestFinished } from 'vitest';

/** Takes the branches for macOS until the test ends. */
export function pretendMacOs() {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
}

/** For bash's `$'…'`: a byte that is not UTF-8, except on macOS, which refuses one in a file's name. */
export const ODD_BYTE = process.platform === 'darwin' ? '' : String.raw`\xff`;
