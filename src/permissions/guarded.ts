/**
 * Files and folders, at any depth, whose content some tool later runs by itself or takes as its permissions. Writing
 * there would turn an edit into a command that nobody approved.
 */
export const GUARDED = Object.values({
  versionControl: '.git .hg .jj .gitconfig .gitmodules',
  commitHooks:
    '.githooks .husky .pre-commit-config.yaml .lefthook .lefthook.yml lefthook.yml lefthook.yaml lefthook-local.yml',
  agents:
    '.baton .claude .claude.json .agents .codex .gemini .qwen .cursor .pi .mcp.json .opencode opencode.json opencode.jsonc .aider.conf.yml',
  editors: '.vscode .idea .zed .devcontainer .devcontainer.json .exrc .nvim.lua .dir-locals.el',
  shells: '.envrc .direnv .mise .mise.toml mise.toml .bashrc .bash_profile .profile .zshrc .zshenv .zprofile',
  everydayPrograms: '.npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .cargo/config .cargo/config.toml .ripgreprc',
  onPush: '.github/workflows .gitlab-ci.yml .circleci',
}).flatMap((names) => names.split(' '));

/** The guarded name in a relative path. Case is ignored, as macOS ignores it. */
export function guardedPart(path: string): string | undefined {
  const bounded = `/${path.toLowerCase()}/`;
  return GUARDED.find((name) => bounded.includes(`/${name}/`));
}
