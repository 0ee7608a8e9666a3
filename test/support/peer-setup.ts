import { join } from 'node:path';
import type { TempHome } from './temp-home.ts';

const KEY = 'dummy-key';

/** Points the real Claude Code and Codex at a scripted model, with no login, onboarding or trust prompt. */
export function configurePeers(
  { home, env, write }: Pick<TempHome, 'home' | 'env' | 'write'>,
  modelUrl: string,
  workspaces: string[],
) {
  const trusted = [...new Set(workspaces)];

  const claude = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY], rejected: [] },
    projects: Object.fromEntries(trusted.map((path) => [path, { hasTrustDialogAccepted: true }])),
  };
  write(join(home, '.claude.json'), JSON.stringify(claude));

  write(
    join(home, '.codex/config.toml'),
    `model = "scripted"
model_provider = "loopback"
check_for_update_on_startup = false
analytics = { enabled = false }
feedback = { enabled = false }
features = { plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }

[model_providers.loopback]
name = "loopback"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "LOOPBACK_API_KEY"

[projects]
${trusted.map((path) => `${JSON.stringify(path)} = { trust_level = "trusted" }`).join('\n')}
`,
  );

  Object.assign(env, {
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    LOOPBACK_API_KEY: KEY,
  });
}
