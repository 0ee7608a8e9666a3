/** The agents whose past sessions baton can find and take over. */
export const HISTORY_AGENTS = ['baton', 'claude', 'codex', 'opencode', 'hermes', 'gemini', 'pi'] as const;
export type HistoryAgent = (typeof HISTORY_AGENTS)[number];

/** Forgives case and stray spaces. */
export function parseAgentName(text: string): HistoryAgent | undefined {
  return HISTORY_AGENTS.find((name) => name === text.trim().toLowerCase());
}

export function unknownAgentMessage(text: string): string {
  return `baton knows no sessions of an agent called ${JSON.stringify(text)}. Choose from ${HISTORY_AGENTS.join(', ')}.`;
}
