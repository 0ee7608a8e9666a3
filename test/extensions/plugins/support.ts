import { join } from 'node:path';
import { execaSync } from 'execa';
import { locatePaths } from '../../../src/config/paths.ts';
import { loadPlugins } from '../../../src/config/plugins/load.ts';
import { createSandbox } from '../../support/sandbox.ts';

export const skill = (name: string) => `---\nname: ${name}\ndescription: About ${name}\n---\nDo ${name}.\n`;
export const hooks = (command: string, event = 'SessionStart') => ({
  hooks: { [event]: [{ hooks: [{ type: 'command', command }] }] },
});

export function createPluginSandbox() {
  const sandbox = createSandbox();
  const { env, root, workspace } = sandbox;
  const paths = locatePaths(env);

  /** Writes a folder beside the workspace, objects as JSON. */
  function folder(name: string, files: Record<string, string | object>) {
    for (const [path, content] of Object.entries(files))
      sandbox.write(join(root, name, path), typeof content === 'string' ? content : JSON.stringify(content));
    return join(root, name);
  }

  const git = (cwd: string, ...args: string[]) =>
    execaSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd,
      env,
      extendEnv: false,
    }).stdout;

  return {
    ...sandbox,
    paths,
    folder,
    git,
    commit(cwd: string) {
      git(cwd, 'init', '-q');
      git(cwd, 'add', '-A');
      git(cwd, 'commit', '-qm', 'change');
      return git(cwd, 'rev-parse', 'HEAD');
    },
    plugin: (...args: string[]) => sandbox.run(['plugin', ...args]),
    load: (trusted = false) => loadPlugins({ paths, env, workspace, trusted }),
    installed: (name: string, path = '') => join(paths.dataDir, 'plugins/installed', name, 'files', path),
  };
}
