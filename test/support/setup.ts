import { vi } from 'vitest';
import '../../bin/with-resolvers.js';

// Files share a process and its libraries, but each gets baton's own modules afresh, since some of them hold state.
vi.resetModules();
