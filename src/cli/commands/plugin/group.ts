import type { Command } from 'commander';

const SOURCES = 'a folder, archive, git URL, owner/repository on GitHub or name@marketplace';
const REF = 'a branch, tag or full commit id';

/** Adds `baton plugin` and `baton skill`, which takes only a source's skills. `finish` is given the exit code. */
export function addPluginCommands(program: Command, finish: (code: number) => void): void {
  const plugin = program.command('plugin').description('install and manage plugins');
  addManagement(plugin, false, finish);
  addMarketplaces(
    plugin.command('marketplace').description('manage the lists that plugins come from'),
    finish,
  );
  addManagement(
    program.command('skill').description('install and manage collections of skills'),
    true,
    finish,
  );
}

function addManagement(group: Command, skillsOnly: boolean, finish: (code: number) => void): void {
  group
    .command('install')
    .description(`copy ${skillsOnly ? 'a source’s skills' : 'a plugin'}, and ask before turning it on`)
    .argument('<source...>', SOURCES)
    .option('--ref <ref>', REF)
    .option('-y, --yes', 'turn it on without asking')
    .action(async (sources, flags) =>
      finish(await (await import('./install.ts')).install(sources, { ...flags, skillsOnly })),
    );

  group
    .command('list')
    .description('show what is installed')
    .argument('[name]', 'show all that this one adds')
    .option('--json', 'print a JSON array')
    .action(async (name, flags) =>
      finish(await (await import('./manage.ts')).list(name, { ...flags, skillsOnly })),
    );

  for (const enabled of [true, false]) {
    group
      .command(enabled ? 'enable' : 'disable')
      .description(enabled ? 'turn one on' : 'turn one off')
      .argument('<name>')
      .action(async (name) => finish(await (await import('./manage.ts')).toggle(name, enabled)));
  }

  group
    .command('update')
    .description('fetch again, and ask if hooks or servers changed')
    .argument('[name]', 'without one, update them all')
    .option('--ref <ref>', `move to ${REF}`)
    .option('-y, --yes', 'accept such changes without asking')
    .action(async (name, flags) =>
      finish(await (await import('./install.ts')).update(name, { ...flags, skillsOnly })),
    );

  group
    .command('remove')
    .alias('uninstall')
    .description('delete one, and what it stored')
    .argument('<name>')
    .action(async (name) => finish(await (await import('./manage.ts')).remove(name)));
}

function addMarketplaces(group: Command, finish: (code: number) => void): void {
  group
    .command('add')
    .description('add a marketplace in Claude Code’s format')
    .argument('<source>', 'a folder, archive, git URL or owner/repository on GitHub')
    .option('--ref <ref>', REF)
    .action(async (source, flags) => finish(await (await import('./marketplace.ts')).add(source, flags)));

  group
    .command('list')
    .description('show the marketplaces')
    .argument('[name]', 'show this one’s plugins')
    .action(async (name) => finish(await (await import('./marketplace.ts')).list(name)));

  group
    .command('update')
    .description('fetch their lists again')
    .argument('[name]', 'without one, update them all')
    .action(async (name) => finish(await (await import('./marketplace.ts')).update(name)));

  group
    .command('remove')
    .description('forget a marketplace; its plugins stay')
    .argument('<name>')
    .action(async (name) => finish(await (await import('./marketplace.ts')).remove(name)));
}
