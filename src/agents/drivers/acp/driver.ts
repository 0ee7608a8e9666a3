import type { Driver } from '../../../protocol/driver.ts';
import { UserError } from '../../../system/errors.ts';
import { AcpConnection } from './connection.ts';
import type { Dialect } from './dialect.ts';

/** Drives an agent over the Agent Client Protocol. */
export function acpDriver(dialect: Dialect): Driver {
  return {
    async connect(terms, listener, signal) {
      if (terms.readOnly && !dialect.enforcesReadOnly) {
        throw new UserError(
          `baton cannot keep ${dialect.name} from writing. Choose another agent for read-only work.`,
        );
      }
      const forSession = dialect.launchesServers ? { ...terms, mcpServers: [] } : terms;
      const connection = new AcpConnection(dialect, await dialect.launch(terms), forSession, listener);
      try {
        await connection.open(signal);
        return connection;
      } catch (error) {
        await connection.close();
        throw error;
      }
    },
  };
}
