// Apart from locate.ts, which commands such as `find` load and which must not bring zod with it.

import { z } from 'zod';

export const pathSchema = z
  .string()
  .max(4096)
  .refine((path) => !path.includes('\0'), 'must not contain a NUL character');
