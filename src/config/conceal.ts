import { hideInLog } from '../system/log.ts';

export const HIDDEN_KEY = '[hidden key]';

const tokens = new Set<string>();

/** For secrets that no setting names, such as a sign-in's tokens. They stay hidden for as long as baton runs. */
export function concealEverywhere(values: readonly string[]): void {
  for (const value of values) tokens.add(value);
  hideInLog(values);
}

/** Placeholders such as `lm-studio` and `not-needed` also occur in innocent text. */
const looksSecret = (key: string): boolean => key.length >= 20 || (key.length >= 8 && /\d/.test(key));

export function holdsKey(text: string, keys: readonly string[]): boolean {
  return keys.some((key) => looksSecret(key) && text.includes(key));
}

/** A copy of plain data with these keys blanked out wherever they stand, or the same data if it holds none. */
export function conceal<Value extends object>(value: Value, keys: readonly string[]): Value {
  const secrets = [...keys, ...tokens].filter(looksSecret);
  if (secrets.length === 0) return value;
  const json = JSON.stringify(value);
  if (!secrets.some((key) => json.includes(JSON.stringify(key).slice(1, -1)))) return value;
  return JSON.parse(json, (_, each: unknown) =>
    typeof each === 'string' ? secrets.reduce((text, key) => text.replaceAll(key, HIDDEN_KEY), each) : each,
  ) as Value;
}
