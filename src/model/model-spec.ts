/** Until a local server has loaded the model: the most that still gets the short tool list, in case it is tiny. */
export const UNLOADED_WINDOW = 63_000;

/** What a server or the catalogue says of a model. Absent means that it does not say. */
export interface ModelSpec {
  window?: number;
  outputLimit?: number;
  vision?: boolean;
  tools?: boolean;
  reasoning?: boolean;
  /** It reasons well only when a request names an effort. */
  needsEffort?: boolean;
  /** Claude takes an effort, in place of a thinking budget. */
  adaptiveThinking?: boolean;
  /** The program that loads the model, often with a far smaller window than it was trained for. */
  runtime?: 'Ollama' | 'llama.cpp' | 'LM Studio' | 'vLLM';
}

/** A model's name without the prefix and date that hosts add: `claude-haiku-4-5` for `anthropic/claude-haiku-4.5`. */
export function bareName(model: string): string {
  return model
    .toLowerCase()
    .replace(/^.*(\/|anthropic\.)/, '')
    .replace(/[-@]\d{4}-?\d\d-?\d\d(-v\d.*)?$/, '')
    .replace(/(?<=^claude-.*\d)\./, '-');
}
