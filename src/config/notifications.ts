import { readConfigFile } from './config-file.ts';
import { locatePaths } from './paths.ts';
import type { Config } from './schema.ts';

/** From the user's file alone, since it is about their terminal. A broken file is reported when a session opens. */
export async function notificationMode(
  env: NodeJS.ProcessEnv,
): Promise<NonNullable<Config['notifications']>> {
  const config = await readConfigFile(locatePaths(env).configFile).catch((): Config => ({}));
  return config.notifications ?? 'auto';
}
