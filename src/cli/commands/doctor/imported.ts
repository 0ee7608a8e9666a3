import { summaryOf } from '../../../config/imported/setup.ts';
import type { Layer } from '../../../config/layers.ts';
import { NOT_TRUSTED } from '../../../config/trust.ts';
import type { Check, Finding } from './check.ts';

const note = (text: string): Finding => ({ status: 'note', text });

export const importedCheck: Check = {
  name: 'Set-up from other agents',
  async run(examination) {
    const live = await examination.live();
    const { agreed } = live.settings.imported;
    const { files, offered, untrusted } = await live.findImported();

    function outcome(layer: Layer | undefined): Finding[] {
      const summary = layer && summaryOf(layer);
      if (!summary) return [];
      const skipped = `${layer.source}: skipped ${summary}`;
      if (untrusted.includes(layer)) return [note(`${skipped}: ${NOT_TRUSTED}`)];
      if (offered.includes(layer) && !agreed)
        return [note(`${skipped}: /claude-setup or claude_setup: true turns them on.`)];
      return [{ status: 'ok', text: `${layer.source}: uses ${summary}` }];
    }

    const findings = files.flatMap(({ path, guards, grants, warnings, skipped }) => {
      const said = [
        ...outcome(guards),
        ...outcome(grants),
        ...(warnings.length > 0 ? [note(`${path}: not all of it applies. See Settings, above.`)] : []),
        ...skipped.map((what) => note(`${path}: skipped ${what}.`)),
      ];
      return said.length > 0 ? said : note(`${path}: nothing in it for baton`);
    });
    findings.push(...offered.filter(({ plugin }) => plugin).flatMap(outcome));
    return findings.length > 0 ? findings : [note('No settings of Claude Code or Codex were found')];
  },
};
