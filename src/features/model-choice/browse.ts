import { isDeepStrictEqual } from 'node:util';
import { withModel } from '../../config/endpoints.ts';
import { listModels } from '../../model/list-models.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import { UserError } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import { choose } from './dialogue.ts';

interface Browsing {
  host: SessionHost;
  env: NodeJS.ProcessEnv;
  current: Endpoint | undefined;
  profiles: Map<string, Endpoint>;
}

type MenuChoice = { endpoint: Endpoint; profile?: string } | 'add' | undefined;

const LISTING_MS = 20_000;

const hostOf = ({ baseUrl }: Endpoint): string => new URL(baseUrl).host;

/** The menu of `/model`: the profiles, the present server's other models, or a new server. */
export async function browseModels(browsing: Browsing): Promise<MenuChoice> {
  const { current, profiles } = browsing;
  if (!current && profiles.size === 0) return 'add';
  const saved = [...profiles].map(([name, endpoint]) => ({
    id: `profile:${name}`,
    label: name,
    detail: `${endpoint.model} at ${hostOf(endpoint)}${isDeepStrictEqual(endpoint, current) ? ' · in use' : ''}`,
  }));
  const answer = await choose(browsing, {
    title: current ? `Switch from ${current.model} to` : 'Which model?',
    choices: [
      ...saved,
      ...(current ? [{ id: 'list', label: `Another model at ${hostOf(current)}` }] : []),
      { id: 'add', label: 'Add a server' },
    ],
  });
  if (!answer) return undefined;
  if (answer.id === 'add') return 'add';
  if (current && answer.id === 'list') return pickFromServer(browsing, current);
  const profile = answer.id.slice('profile:'.length);
  const endpoint = profiles.get(profile);
  return endpoint && { endpoint, profile };
}

async function pickFromServer(browsing: Browsing, current: Endpoint): Promise<MenuChoice> {
  const timeout = AbortSignal.timeout(LISTING_MS);
  const models = await listModels(current, browsing.env, timeout).catch((error: unknown) => {
    if (timeout.aborted) return [];
    throw error;
  });
  if (models.length === 0)
    throw new UserError(`${hostOf(current)} listed no models. Name one: /model <name>`);
  const choices = models.map((id) => ({
    id,
    label: id,
    detail: id === current.model ? 'in use' : undefined,
  }));
  const answer = await choose(browsing, { title: 'Which model?', choices });
  const [profile] = [...browsing.profiles].find(([, each]) => isDeepStrictEqual(each, current)) ?? [];
  return answer && { endpoint: withModel(current, answer.id), profile };
}
