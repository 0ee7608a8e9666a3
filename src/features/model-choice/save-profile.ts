import { editConfig } from '../../config/edit-config.ts';
import type { Picked } from './picker.ts';

/** Resolves to the profile's name. It becomes the default only in a file that has none. */
export async function saveProfile(file: string, { name, profile }: Picked): Promise<string> {
  let free = name;
  await editConfig(file, ({ model, profiles = {} }) => {
    // The same model on the same server is replaced, which is how a key is renewed.
    const isTaken = (other = profile): boolean =>
      other.model !== profile.model || other.base_url !== profile.base_url;
    for (let count = 2; isTaken(profiles[free]); count++) free = `${name}-${count}`;
    return [...(model ? [] : [{ keys: ['model'], set: free }]), { keys: ['profiles', free], set: profile }];
  });
  return free;
}
