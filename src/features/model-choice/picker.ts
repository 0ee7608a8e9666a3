import { AZURE, azureServer, type Preset, PRESETS } from '../../config/presets.ts';
import { parseConfig, type Profile } from '../../config/schema.ts';
import { listModels } from '../../model/list-models.ts';
import { testCall } from '../../model/test-call.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import { messageOf } from '../../system/errors.ts';
import type { Choice } from '../../protocol/question.ts';
import type { NamedAgent } from '../navigation/agent-choice.ts';
import { attempt, choose, type Dialogue } from './dialogue.ts';

export interface Picked {
  /** What to call the profile, if that name is free. */
  name: string;
  profile: Profile;
}

interface ProfileDraft extends Preset {
  apiKey?: string;
  /** The key is that of `keyVariable`, so only the variable's name is saved. */
  keyFromVariable?: boolean;
  models?: string[];
}

/** Each step asks or tries one thing, and names the step after it. */
type PickerPage = (dialogue: PickerDialogue) => Promise<PickerPage | Picked | NamedAgent | undefined>;

interface PickerDialogue extends Dialogue {
  /** Installed agents that can answer in a model's place. */
  agents?: NamedAgent[];
}

const CUSTOM: Preset = { id: 'custom', label: 'the server', provider: 'openai-compatible', baseUrl: '' };

const ANY_URL = { title: 'The server’s URL', placeholder: 'http://localhost:8000/v1', scheme: 'http' };
const AZURE_URL = {
  title: 'Your Azure resource’s URL',
  placeholder: 'https://my-resource.openai.azure.com',
  scheme: 'https',
};

/** From nothing to a model that has answered. Contacts only the server that the user picks. */
export async function pickProfile(dialogue: PickerDialogue): Promise<Picked | NamedAgent | undefined> {
  let next: Awaited<ReturnType<PickerPage>> = start;
  while (typeof next === 'function') next = dialogue.signal.aborted ? undefined : await next(dialogue);
  return next;
}

const start: PickerPage = async (dialogue) => {
  const hasKey = ({ keyVariable }: Preset): boolean =>
    Boolean(keyVariable && dialogue.env[keyVariable]?.trim());
  const { agents = [] } = dialogue;
  const ways: (Choice & { next: PickerPage })[] = [
    ...agents.map((agent) => ({
      id: `agent:${agent.name}`,
      label: agent.label,
      detail: 'installed · uses its own login',
      next: async () => agent,
    })),
    ...[...PRESETS, AZURE]
      .toSorted((a, b) => Number(hasKey(b)) - Number(hasKey(a)))
      .map((preset) => ({
        id: preset.id,
        label: preset.label,
        detail: hasKey(preset)
          ? `${preset.keyVariable} is set`
          : preset.baseUrl
            ? new URL(preset.baseUrl).host
            : 'your own resource',
        next: firstStep(preset),
      })),
    { id: 'url', label: 'Another server', detail: 'any OpenAI-compatible URL', next: askUrl(CUSTOM) },
  ];
  const choices = ways.map(({ id, label, detail }) => ({ id, label, detail }));
  const answer = await choose(dialogue, {
    title: agents.length > 0 ? 'Which agent or model should answer?' : 'Where does your model run?',
    choices,
  });
  return ways.find(({ id }) => id === answer?.id)?.next;
};

function firstStep(preset: Preset): PickerPage {
  if (!preset.baseUrl) return askUrl(preset);
  return preset.keyVariable ? askKey(preset) : fetchModels(preset);
}

function askUrl(draft: ProfileDraft, problem?: string): PickerPage {
  return async (dialogue) => {
    const { title, placeholder, scheme } = draft.id === AZURE.id ? AZURE_URL : ANY_URL;
    const input = { initial: draft.baseUrl, placeholder };
    const choices = [{ id: 'url', label: 'URL', input }];
    const answer = await choose(dialogue, { title, body: problem, choices });
    if (!answer) return start;
    const typed = answer.text.includes('://') ? answer.text : `${scheme}://${answer.text}`;
    try {
      const { base_url: baseUrl = '' } = parseConfig({ base_url: typed }, () => 'It');
      // A key given for one server does not follow to another.
      if (draft.id === AZURE.id) return askKey({ ...AZURE, ...azureServer(baseUrl) });
      return fetchModels({ ...CUSTOM, id: draft.id, provider: draft.provider, baseUrl });
    } catch (error) {
      return askUrl({ ...draft, baseUrl: answer.text }, messageOf(error));
    }
  };
}

function askKey(draft: ProfileDraft, problem?: string): PickerPage {
  return async (dialogue) => {
    const inVariable = draft.keyVariable && dialogue.env[draft.keyVariable]?.trim();
    const answer = await choose(dialogue, {
      title: `The API key for ${draft.label}`,
      body: problem ?? 'A key that you enter is saved in a file that only you can read.',
      choices: [
        ...(inVariable
          ? [{ id: 'variable', label: `Use ${draft.keyVariable}`, detail: 'read at each start' }]
          : []),
        { id: 'key', label: 'Enter a key', input: { secret: true, placeholder: 'paste it here' } },
      ],
    });
    if (!answer) return start;
    const keyFromVariable = answer.id === 'variable';
    const key = keyFromVariable ? inVariable : answer.text;
    if (!key) return askKey(draft, 'Paste the key, or press Esc to go back.');
    try {
      const { api_key: apiKey } = parseConfig({ api_key: key }, () => 'That');
      return fetchModels({ ...draft, apiKey, keyFromVariable });
    } catch (error) {
      return askKey(draft, messageOf(error));
    }
  };
}

function fetchModels(draft: ProfileDraft): PickerPage {
  // Azure lists what could be deployed, not what has been.
  if (draft.id === AZURE.id) return askModel(draft);
  return async (dialogue) => {
    const wait = { detail: `asking ${draft.label} for its models`, seconds: 20 };
    const result = await attempt(dialogue, wait, (signal) => listModels(draft, dialogue.env, signal));
    if ('value' in result && result.value.length > 0) return askModel({ ...draft, models: result.value });
    const problem =
      'problem' in result ? result.problem : 'The server lists no models. Download or load one.';
    return recover(draft, { title: 'Could not list the models', problem, again: fetchModels(draft) });
  };
}

function askModel(draft: ProfileDraft): PickerPage {
  return async (dialogue) => {
    const listed = (draft.models ?? []).map((model) => ({ id: `model:${model}`, label: model }));
    const placeholder = draft.id === AZURE.id ? 'the deployment’s name' : 'the model’s name';
    const choices = [...listed, { id: 'typed', label: 'Type a name', input: { placeholder } }];
    const answer = await choose(dialogue, { title: 'Which model?', choices });
    if (!answer) return start;
    const model = answer.id === 'typed' ? answer.text : answer.id.slice('model:'.length);
    return model ? tryModel(draft, model) : askModel(draft);
  };
}

function tryModel(draft: ProfileDraft, model: string): PickerPage {
  return async (dialogue) => {
    const { id, provider, baseUrl, apiKey, keyFromVariable, keyVariable } = draft;
    const endpoint: Endpoint = { provider, baseUrl, apiKey, model };
    // A local server may first have to load the model.
    const wait = { detail: `trying ${model}`, seconds: 300 };
    const result = await attempt(dialogue, wait, (signal) => testCall(endpoint, dialogue.env, signal));
    if ('problem' in result)
      return recover(draft, { title: `${model} did not answer`, ...result, again: tryModel(draft, model) });
    const key = keyFromVariable ? { api_key_env: keyVariable } : { api_key: apiKey };
    const picked = { name: id, profile: { provider, base_url: baseUrl, model, ...key } };
    if (result.value.length === 0) return picked;
    return offer(
      { title: `${model} answers, but is not ready for coding`, body: result.value.join('\n\n') },
      [
        { id: 'again', label: 'Check again', next: tryModel(draft, model) },
        { id: 'model', label: 'Choose another model', next: askModel(draft) },
        { id: 'anyway', label: 'Use it anyway', next: async () => picked },
      ],
    );
  };
}

function recover(
  draft: ProfileDraft,
  failure: { title: string; problem: string; again: PickerPage },
): PickerPage {
  return offer({ title: failure.title, body: failure.problem }, [
    { id: 'again', label: 'Try again', next: failure.again },
    { id: 'key', label: draft.apiKey ? 'Change the key' : 'Enter a key', next: askKey(draft) },
    { id: 'url', label: 'Change the URL', next: askUrl(draft) },
    {
      id: 'model',
      label: draft.models ? 'Choose another model' : 'Type a model’s name',
      next: askModel(draft),
    },
    { id: 'start', label: 'Choose another server', next: start },
  ]);
}

function offer(
  question: { title: string; body: string },
  ways: (Choice & { next: PickerPage })[],
): PickerPage {
  return async (dialogue) => {
    const choices = ways.map(({ id, label }) => ({ id, label }));
    const answer = await choose(dialogue, { ...question, choices });
    return ways.find(({ id }) => id === answer?.id)?.next ?? start;
  };
}
