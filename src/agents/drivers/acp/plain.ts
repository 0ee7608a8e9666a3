import type { Driver } from '../../../protocol/driver.ts';
import { acpDriver } from './driver.ts';

/** For an agent that baton cannot configure: it asks about what it chooses to, and cannot be made read-only. */
export function plainAcpDriver(name: string, loginHint: string): Driver {
  return acpDriver({ name, loginHint, launch: ({ args = [] }) => ({ args }) });
}
