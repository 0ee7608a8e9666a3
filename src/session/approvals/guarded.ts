/**
 * Files and folders, at any depth, whose content some tool later runs by itself or takes as its permissions. Writing
 * there would turn an edit into a command that nobody approved.
 */
export const GUARDED = [
  // Version control and its hooks
  ...[
    '.git',
    '.hg',
    '.jj',
    '.gitconfig',
    '.gitmodules',
    '.githooks',
    '.husky',
    '.lefthook',
    '.pre-commit-config.yaml',
  ],
  ...['lefthook.yml', 'lefthook.yaml', 'lefthook-local.yml', '.lefthook.yml'],
  // Coding agents
  ...[
    '.baton',
    '.claude',
    '.claude.json',
    '.agents',
    '.codex',
    '.gemini',
    '.qwen',
    '.opencode',
    '.cursor',
    '.pi',
    '.mcp.json',
  ],
  ...['opencode.json', 'opencode.jsonc', '.aider.conf.yml'],
  // Editors
  ...[
    '.vscode',
    '.idea',
    '.zed',
    '.devcontainer',
    '.devcontainer.json',
    '.exrc',
    '.nvim.lua',
    '.dir-locals.el',
  ],
  // Shells, and what they load on entering a folder
  ...[
    '.envrc',
    '.direnv',
    '.mise',
    '.mise.toml',
    'mise.toml',
    '.bashrc',
    '.bash_profile',
    '.profile',
    '.zshrc',
    '.zshenv',
    '.zprofile',
  ],
  // Settings that make an everyday program start another
  ...[
    '.npmrc',
    '.yarnrc',
    '.yarnrc.yml',
    '.pnpmfile.cjs',
    '.cargo/config',
    '.cargo/config.toml',
    '.ripgreprc',
  ],
  // Run on a push, with the project's secrets
  ...['.github/workflows', '.gitlab-ci.yml', '.circleci'],
];

/** The guarded name in a relative path. Case is ignored, as macOS ignores it. */
export function guardedPart(path: string): string | undefined {
  const bounded = `/${path.toLowerCase()}/`;
  return GUARDED.find((name) => bounded.includes(`/${name}/`));
}
