/** The slash commands that the interface answers itself, so that no custom command can have their names. */
export const SCREEN_COMMANDS = [
  'find-sessions',
  'help',
  'copy',
  'details',
  'quit',
  'team',
  'sessions',
  'detach',
] as const;

/** What people type out of habit from other agents. */
export const COMMAND_ALIASES = new Map([
  ['exit', 'quit'],
  ['clear', 'new'],
]);
