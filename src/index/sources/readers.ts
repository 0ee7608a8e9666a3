import { claudeReader } from './claude.ts';
import { codexReader } from './codex.ts';
import type { Reader } from './reader.ts';

export const readers: Reader[] = [claudeReader, codexReader];
