import type { Feature } from '../../protocol/feature.ts';
import { globTool } from './glob.ts';
import { grepTool } from './grep.ts';

/** `glob` and `grep`. `home` is what `~` stands for. */
export function searchFeature(home: string): Feature {
  const tools = [globTool(home), grepTool(home)];
  return { tools: () => tools };
}
