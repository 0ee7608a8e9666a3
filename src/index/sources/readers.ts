import { batonReader } from './baton.ts';
import { claudeReader } from './claude.ts';
import { codexReader } from './codex.ts';
import { geminiReader } from './gemini/reader.ts';
import { hermesReader } from './hermes/reader.ts';
import { opencodeReader } from './opencode/reader.ts';
import { piReader } from './pi.ts';
import type { Reader } from './reader.ts';

export const readers: Reader[] = [
  batonReader,
  claudeReader,
  codexReader,
  opencodeReader,
  hermesReader,
  geminiReader,
  piReader,
];
