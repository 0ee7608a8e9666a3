import { type Preset, PRESETS } from '../../config/presets.ts';
import { parseConfig, type Profile } from '../../config/schema.ts';
import { listModels } from '../../model/list-models.ts';
import { testCall } from '../../model/test-call.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Choice } from '../../protocol/question.ts';
import type { NamedAgent } from '../commands/agent-choice.ts';
import { attempt, choose, type Dialogue } from './dialogue.ts';

export interface Picked {
  /** What to call the profile, if that name is free. */
  name: string;
  profile: Profile;
}

interface Draft extends Preset {
  apiKey?: string;
  /** The key is that of `keyVariable`, so only the variable's name is saved. */
  keyFromVariable?: boolean;
  models?: string[];
}

/** Each step asks or tries one thing, and names the step after it. */
type Step = (dialogue: PickerDialogue) => Promise<Step | Picked | NamedAgent | undefined>;

interface PickerDialogue extends Dialogue {
  /** Installed agents that can answer in a model's place. */
  agents?: NamedAgent[];
}

const CUSTOM: Preset = { id: 'custom', label: 'the server', provider: 'openai-compatible', baseUrl: '' };

/** From nothing to a model that has answered. Contacts only the server that the user picks. */
export async function pickProfile(dialogue: PickerDialogue): Promise<Picked | NamedAgent | undefined> {
  let next: Awaited<ReturnType<Step>> = start;
  while (typeof next === 'function') next = dialogue.signal.aborted ? undefined : await next(dialogue);
  return next;
}

const start: Step = async (dialogue) => {
  const hasKey = ({ keyVariable }: Preset): boolean =>
    Boolean(keyVariable && dialogue.env[keyVariable]?.trim());
  const { agents = [] } = dialogue;
  const ways: (Choice & { next: Step })[] = [
    ...agents.map((agent) => ({
      id: `agent:${agent.name}`,
      label: agent.label,
      detail: 'installed · uses its own login',
      next: async () => agent,
    })),
    ...PRESETS.toSorted((a, b) => Number(hasKey(b)) - Number(hasKey(a))).map((preset) => ({
      id: preset.id,
      label: preset.label,
      detail: hasKey(preset) ? `${preset.keyVariable} is set` : new URL(preset.baseUrl).host,
      next: preset.keyVariable ? askKey(preset) : fetchModels(preset),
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

function askUrl(draft: Draft, problem?: string): Step {
  return async (dialogue) => {
    const input = { initial: draft.baseUrl, placeholder: 'http://localhost:8000/v1' };
    const choices = [{ id: 'url', label: 'URL', input }];
    const answer = await choose(dialogue, { title: 'The server’s URL', body: problem, choices });
    if (!answer) return start;
    const typed = answer.text.includes('://') ? answer.text : `http://${answer.text}`;
    try {
      const { base_url: baseUrl = '' } = parseConfig({ base_url: typed }, () => 'It');
      // A key given for one server does not follow to another.
      return fetchModels({ ...CUSTOM, id: draft.id, provider: draft.provider, baseUrl });
    } catch (error) {
      return askUrl({ ...draft, baseUrl: answer.text }, messageOf(error));
    }
  };
}

function askKey(draft: Draft, problem?: string): Step {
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

function fetchModels(draft: Draft): Step {
  return async (dialogue) => {
    const wait = { detail: `asking ${draft.label} for its models`, seconds: 20 };
    const result = await attempt(dialogue, wait, (signal) => listModels(draft, dialogue.env, signal));
    if ('value' in result && result.value.length > 0) return askModel({ ...draft, models: result.value });
    const problem =
      'problem' in result ? result.problem : 'The server lists no models. Download or load one.';
    return recover(draft, { title: 'Could not list the models', problem, again: fetchModels(draft) });
  };
}

function askModel(draft: Draft): Step {
  return async (dialogue) => {
    const listed = (draft.models ?? []).map((model) => ({ id: `model:${model}`, label: model }));
    const choices = [
      ...listed,
      { id: 'typed', label: 'Type a name', input: { placeholder: 'the model’s name' } },
    ];
    const answer = await choose(dialogue, { title: 'Which model?', choices });
    if (!answer) return start;
    const model = answer.id === 'typed' ? answer.text : answer.id.slice('model:'.length);
    return model ? tryModel(draft, model) : askModel(draft);
  };
}

function tryModel(draft: Draft, model: string): Step {
  return async (dialogue) => {
    const { id, provider, baseUrl, apiKey, keyFromVariable, keyVariable } = draft;
    const endpoint: Endpoint = { provider, baseUrl, apiKey, model };
    // A local server may first have to load the model.
    const wait = { detail: `trying ${model}`, seconds: 300 };
    const result = await attempt(dialogue, wait, (signal) => testCall(endpoint, dialogue.env, signal));
    if ('problem' in result)
      return recover(draft, { title: `${model} did not answer`, ...result, again: tryModel(draft, model) });
    const key = keyFromVariable ? { api_key_env: keyVariable } : { api_key: apiKey };
    return { name: id, profile: { provider, base_url: baseUrl, model, ...key } };
  };
}

function recover(draft: Draft, failure: { title: string; problem: string; again: Step }): Step {
  return async (dialogue) => {
    const ways = [
      { id: 'again', label: 'Try again', next: failure.again },
      { id: 'key', label: draft.apiKey ? 'Change the key' : 'Enter a key', next: askKey(draft) },
      { id: 'url', label: 'Change the URL', next: askUrl(draft) },
      {
        id: 'model',
        label: draft.models ? 'Choose another model' : 'Type a model’s name',
        next: askModel(draft),
      },
      { id: 'start', label: 'Choose another server', next: start },
    ];
    const choices = ways.map(({ id, label }) => ({ id, label }));
    const answer = await choose(dialogue, { title: failure.title, body: failure.problem, choices });
    return ways.find(({ id }) => id === answer?.id)?.next ?? start;
  };
}
