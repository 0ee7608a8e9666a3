import type { DriverListener } from '../../../protocol/driver.ts';
import { type Fields, fieldsOf, listOf, stringOf } from '../../../system/fields.ts';

/** Sent without an id, since nothing waits for their answers. */
export const CATALOGUE_REQUESTS = [{ type: 'get_commands' }, { type: 'get_available_models' }];

/** pi lists its templates, skills and extensions' commands, but not those of its own interface. */
const COMPACT = {
  name: 'compact',
  summary: 'Summarise the conversation to free context',
  argument: '[focus]',
};

export function tellCatalogue({ command, data }: Fields, listener: DriverListener): void {
  const { commands, models } = fieldsOf(data);
  if (command === 'get_commands') {
    const own = listOf(commands).map(({ name, description }) => ({
      name: String(name),
      summary: stringOf(description) ?? '',
    }));
    listener.commands?.([COMPACT, ...own]);
  } else if (command === 'get_available_models') {
    listener.models?.(
      listOf(models).map(({ provider, id, name }) => ({
        id: `${provider}/${id}`,
        label: String(name ?? id),
        detail: stringOf(provider),
      })),
    );
  }
}
