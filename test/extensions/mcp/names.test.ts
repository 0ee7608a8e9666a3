import { expect, test } from 'vitest';
import { toolName } from '../../../src/extensions/mcp/names.ts';

test('a plugin’s server is spelt as Claude Code’s rules spell it, and other names stay apart', () => {
  expect(toolName('plugin:shop:db', 'query')).toBe('mcp__plugin_shop_db__query');
  expect(toolName('shop:db', 'query')).not.toBe(toolName('shop_db', 'query'));
});
