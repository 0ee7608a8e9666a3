import { DEFAULT_BASE_URLS, type ProviderName } from '../protocol/endpoint.ts';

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
];
