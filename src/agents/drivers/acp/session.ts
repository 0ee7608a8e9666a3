import { type ClientContext, type NewSessionRequest, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { type Fields, fieldsOf, listOf, stringOf } from '../../../system/fields.ts';
import type { AgentModel, DriverListener, DriverTerms } from '../../../protocol/driver.ts';
import type { Dialect } from './dialect.ts';
import { reasonOf } from './link.ts';

interface SessionRequest {
  agent: ClientContext;
  dialect: Dialect;
  terms: DriverTerms;
  listener: DriverListener;
}

/** Opens a new session or the one to resume, in the right mode and with the right model. */
export async function openSession(opening: SessionRequest): Promise<{ id: string; takesImages: boolean }> {
  const { agent, dialect, terms, listener } = opening;
  const { protocolVersion, agentCapabilities } = await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  if (protocolVersion !== PROTOCOL_VERSION) {
    throw new Error(
      `It speaks version ${protocolVersion} of ACP, and baton speaks version ${PROTOCOL_VERSION}.`,
    );
  }
  const loaded =
    terms.resume && agentCapabilities?.loadSession ? await load(opening, terms.resume) : undefined;
  const state = loaded ?? fieldsOf(await agent.request('session/new', sessionParamsOf(terms)));
  const sessionId = stringOf(state.sessionId);
  if (!sessionId) throw new Error('It opened a session without an id.');
  if (terms.resume && !loaded) {
    listener.warn(`${dialect.name} did not keep the earlier conversation, so it starts a new one.`);
  }

  const choose = async (
    category: 'mode' | 'model',
    wanted: string | undefined,
  ): Promise<string | undefined> => {
    const { id, current } = optionOf(state, category) ?? olderOptionOf(state, category);
    if (wanted === undefined || wanted === current) return current;
    if (id) await agent.request('session/set_config_option', { sessionId, configId: id, value: wanted });
    else await agent.request(`session/set_${category}`, { sessionId, [`${category}Id`]: wanted });
    return wanted;
  };
  await choose('mode', dialect.mode);
  const model = await choose('model', terms.model);
  listener.session(sessionId);
  if (model) listener.model(model);
  listener.models?.(modelsOf(state));
  return { id: sessionId, takesImages: agentCapabilities?.promptCapabilities?.image === true };
}

/** The values of a config option may come in groups. Older agents list their models in a field of their own. */
function modelsOf({ configOptions, models }: Fields): AgentModel[] {
  const option = listOf(configOptions).find(({ category }) => category === 'model');
  const values = listOf(option?.options ?? fieldsOf(models).availableModels).flatMap((each) =>
    each.options ? listOf(each.options) : [each],
  );
  return values.map(({ value, modelId, name, description }) => {
    const id = String(value ?? modelId);
    return { id, label: stringOf(name) ?? id, detail: stringOf(description) };
  });
}

async function load(
  { agent, dialect, terms }: SessionRequest,
  sessionId: string,
): Promise<Fields | undefined> {
  try {
    return { ...(await agent.request('session/load', { sessionId, ...sessionParamsOf(terms) })), sessionId };
  } catch (error) {
    if (dialect.neverSaved?.test(reasonOf(error))) return undefined;
    throw new Error(`It could not resume session ${sessionId}: ${reasonOf(error)}`, { cause: error });
  }
}

function sessionParamsOf({ workspace, mcpServers }: DriverTerms): NewSessionRequest {
  return {
    cwd: workspace,
    mcpServers: mcpServers.map(({ name, command, args, env }) => ({
      name,
      command,
      args,
      env: Object.entries(env).map(([key, value]) => ({ name: key, value })),
    })),
  };
}

interface Option {
  id?: string;
  current?: string;
}

export function optionOf({ configOptions }: Fields, category: string): Option | undefined {
  const option = listOf(configOptions).find((each) => each.category === category);
  return option && { id: stringOf(option.id), current: stringOf(option.currentValue) };
}

/** Before config options, modes and models each had a field and a method of their own. */
function olderOptionOf({ modes, models }: Fields, category: 'mode' | 'model'): Option {
  const current = category === 'mode' ? fieldsOf(modes).currentModeId : fieldsOf(models).currentModelId;
  return { current: stringOf(current) };
}
