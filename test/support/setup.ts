import { vi } from 'vitest';
import '../../bin/with-resolvers.js';

// Files share a process and its libraries, but each gets baton's own modules afresh, since some of them hold state.
vi.resetModules();
// Each copy adds its own listeners for exit and signals, which Node would take for a leak.
process.setMaxListeners(0);
