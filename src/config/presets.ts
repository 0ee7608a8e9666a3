import { DEFAULT_BASE_URLS, type Endpoint, type ProviderName } from '../protocol/endpoint.ts';

/** A well-known server. */
export interface Preset {
  id: string;
  label: string;
  provider: ProviderName;
  baseUrl: string;
  /** Where people keep its key. Absent for a server that usually needs none. */
  keyVariable?: string;
}

const provider = 'openai-compatible';

export const PRESETS: Preset[] = [
  { id: 'ollama', label: 'Ollama', provider, baseUrl: 'http://localhost:11434/v1' },
  { id: 'lm-studio', label: 'LM Studio', provider, baseUrl: 'http://localhost:1234/v1' },
  { id: 'llama-cpp', label: 'llama.cpp', provider, baseUrl: 'http://localhost:8080/v1' },
  { id: 'vllm', label: 'vLLM', provider, baseUrl: 'http://localhost:8000/v1' },
  {
    id: 'openrouter',
    label: 'OpenRouter',
    provider,
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariable: 'OPENROUTER_API_KEY',
  },
  {
    id: 'openai',
    label: 'OpenAI',
    provider: 'openai',
    baseUrl: DEFAULT_BASE_URLS.openai,
    keyVariable: 'OPENAI_API_KEY',
  },
  {
    id: 'anthropic',
    label: 'Anthropic',
    provider: 'anthropic',
    baseUrl: DEFAULT_BASE_URLS.anthropic,
    keyVariable: 'ANTHROPIC_API_KEY',
  },
  {
    id: 'gemini',
    label: 'Gemini',
    provider,
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariable: 'GEMINI_API_KEY',
  },
  {
    id: 'deepseek',
    label: 'DeepSeek',
    provider,
    baseUrl: 'https://api.deepseek.com/v1',
    keyVariable: 'DEEPSEEK_API_KEY',
  },
  {
    id: 'mistral',
    label: 'Mistral',
    provider,
    baseUrl: 'https://api.mistral.ai/v1',
    keyVariable: 'MISTRAL_API_KEY',
  },
  {
    id: 'groq',
    label: 'Groq',
    provider,
    baseUrl: 'https://api.groq.com/openai/v1',
    keyVariable: 'GROQ_API_KEY',
  },
];

/** Each customer has a URL of their own, so the picker asks for it. */
export const AZURE: Preset = {
  id: 'azure',
  label: 'Azure OpenAI',
  provider: 'openai',
  baseUrl: '',
  keyVariable: 'AZURE_OPENAI_API_KEY',
};

type ServerAddress = Pick<Endpoint, 'baseUrl'>;

export function isAzure({ baseUrl }: ServerAddress): boolean {
  return /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/.test(new URL(baseUrl).hostname);
}

/** Whether it is a company's service, and so not a program that loads models. */
export function isHosted(server: ServerAddress): boolean {
  return (
    isAzure(server) || PRESETS.some(({ baseUrl, keyVariable }) => keyVariable && baseUrl === server.baseUrl)
  );
}

/** The API behind a URL from Azure's portal. One that names a deployment is for chat completions. */
export function azureServer(url: string): Pick<Preset, 'provider' | 'baseUrl'> {
  const { origin, pathname } = new URL(url);
  return pathname.includes('/deployments/')
    ? { provider, baseUrl: url }
    : { provider: 'openai', baseUrl: `${origin}/openai/v1` };
}
