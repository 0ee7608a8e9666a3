import { join } from 'node:path';
import type { TempHome } from './temp-home.ts';

const KEY = 'dummy-key';

/** Points the real agents at a scripted model, with no login, onboarding or trust prompt. */
export function configurePeers(
  { home, env, write }: Pick<TempHome, 'home' | 'env' | 'write'>,
  modelUrl: string,
  workspaces: string[],
) {
  const trusted = [...new Set(workspaces)];
  const writeJson = (path: string, value: unknown) => write(join(home, path), JSON.stringify(value));

  const claude = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY], rejected: [] },
    projects: Object.fromEntries(trusted.map((path) => [path, { hasTrustDialogAccepted: true }])),
  };
  writeJson('.claude.json', claude);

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

  writeJson('.config/opencode/opencode.json', {
    // OpenCode writes this into a file that lacks it.
    $schema: 'https://opencode.ai/config.json',
    model: 'loopback/scripted',
    autoupdate: false,
    share: 'disabled',
    provider: {
      loopback: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${modelUrl}/v1`, apiKey: KEY },
        models: { scripted: { name: 'scripted' } },
      },
    },
  });

  writeJson('.qwen/settings.json', {
    security: { auth: { selectedType: 'openai' } },
    modelProviders: { openai: [{ id: 'scripted', baseUrl: `${modelUrl}/v1`, envKey: 'LOOPBACK_API_KEY' }] },
    model: { name: 'scripted' },
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
  });

  writeJson('.gemini/settings.json', {
    security: { auth: { selectedType: 'gemini-api-key' } },
    // A fixed model skips the routing request.
    model: { name: 'gemini-2.5-flash' },
    general: {
      enableAutoUpdate: false,
      enableAutoUpdateNotification: false,
      sessionRetention: { enabled: false },
    },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
  });
  writeJson('.gemini/trustedFolders.json', Object.fromEntries(trusted.map((path) => [path, 'TRUST_FOLDER'])));

  writeJson('.pi/agent/models.json', {
    providers: {
      loopback: {
        baseUrl: `${modelUrl}/v1`,
        api: 'openai-completions',
        apiKey: KEY,
        models: [{ id: 'scripted' }],
      },
    },
  });
  writeJson('.pi/agent/settings.json', {
    defaultProvider: 'loopback',
    defaultModel: 'scripted',
    enableInstallTelemetry: false,
  });

  // JSON is also YAML.
  writeJson('.hermes/config.yaml', {
    model: {
      default: 'scripted',
      provider: 'custom',
      base_url: `${modelUrl}/v1`,
      api_key: KEY,
      context_length: 200_000,
    },
    security: { tirith_enabled: false, allow_lazy_installs: false },
  });

  write(
    join(home, '.vibe/config.toml'),
    `active_model = "scripted"
enable_telemetry = false
enable_update_checks = false
enable_connectors = false
providers = [{ name = "loopback", api_base = "${modelUrl}/v1", api_key_env_var = "LOOPBACK_API_KEY" }]
models = [{ name = "scripted", provider = "loopback", alias = "scripted" }]
`,
  );

  Object.assign(env, {
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    LOOPBACK_API_KEY: KEY,
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    GEMINI_API_KEY: KEY,
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
    COPILOT_MODEL: 'scripted',
    PI_OFFLINE: '1',
    PI_TELEMETRY: '0',
  });
}
