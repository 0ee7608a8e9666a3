import type { ReasoningField } from './providers/chat-stream.ts';

/** The parts of a request that it can do without, each with the wordings of a server that refuses it. */
const EXTRAS = {
  'parallel calls':
    /single tool.calls? at once|(only|at most) (supports )?one tool.call|parallel tool.calls? (is|are) not/i,
  'repeated roles': /roles must alternate|role 'user' after role 'tool'/i,
  summaries: /reasoning[. ]summar/i,
  cache_control: /cache_control/,
  stream_options: /stream_options|include_usage/,
  max_tokens:
    /max_tokens.{0,80}(not supported|unsupported|instead)|(unsupported|unknown|unrecognized).{0,40}max_tokens/i,
  reasoning_effort: /reasoning[_. ]effort|not support (thinking|reasoning)|invalid reasoning value/i,
  temperature: /\btemperature\b/i,
  top_p: /\btop_p\b/,
  reasoning_content: /reasoning_content/,
  reasoning: /['"`.]reasoning\b|\bfield:? reasoning\b/,
  images:
    /(not|n't) (support|accept|take) (image|vision|multi-?modal)|(images?( inputs?| content)?|vision|image_url) (is|are) (not|only) supported|no endpoints found that support image|mmproj|not a multi-?modal|content.{0,3} must be a string|unknown variant .image_url/i,
} satisfies Record<string, RegExp>;

/** `calls` in the history are given up when filler turns have not satisfied a template. */
export type Extra = keyof typeof EXTRAS | 'calls';

/** What a server's refusal says would have to change. */
export type Complaint =
  | { about: 'extra'; extra: Extra }
  | { about: 'missing reasoning'; field: ReasoningField }
  | { about: 'unsigned calls' }
  | { about: 'call ids'; length: number }
  | { about: 'output limit'; limit: number }
  /** `fromStep` counts the assistant's messages before the first that is at fault. */
  | { about: 'signed reasoning'; fromStep: number }
  | { about: 'an image' }
  | { about: 'a tool'; index: number | undefined; words: string };

const WANTED = /(be|come) (passed |sent )?back|\bmissing\b|\brequire[ds]\b/i;
const CALL_ID_LENGTH =
  /(?:tool.?call|call).?ids?\b.{0,160}?(?:length (?:of )?(\d+)|(\d+) (?:alphanumeric )?char)/is;
const SIGNED = /signature|thinking`? blocks?|encrypted[_ ]content|reasoning_details/i;
const TOOL_INDEX = /\b(?:function_declarations|tools(?!\[0\]\.function_declarations))[.[](\d+)/;
const SCHEMA = /schema|pattern must start|cannot unmarshal.{0,80}tool|parse grammar|invalid tool\b/i;

const OUTPUT_LIMITS = [
  /can only afford (\d+)/i,
  /max_tokens: \d+ > (\d+)/,
  /supports at most (\d+) (?:completion|output) tokens/i,
  /max_?(?:completion_?|output_?|new_)?tokens.{0,60}?(?:less than or equal to|at most|<=|not exceed|(?:\[|between )\d+(?:,| and)) ?`?(\d+)/i,
];
/** The request fits, but not together with the output limit. */
const SHARED_WINDOW = [
  /context limit: (?<input>\d+) \+ \d+ > (?<window>\d+)/,
  /context length is (?<window>\d+) tokens.{0,80}?(?<input>\d+) (?:in the messages|input tokens|of text input)/,
  /must be <= (?<window>\d+)\. Given: (?<input>\d+) `inputs`/,
];
/** With less than this left for the reply, the conversation has to shrink instead. */
const LEAST_SHARE = 0.2;

export function readComplaint(words: string): Complaint | undefined {
  const limit = outputLimitIn(words);
  if (limit) return { about: 'output limit', limit };
  if (/reasoning_content/.test(words) && WANTED.test(words))
    return { about: 'missing reasoning', field: 'reasoning_content' };
  if (EXTRAS.reasoning.test(words) && WANTED.test(words) && !SIGNED.test(words) && !/\bitem\b/i.test(words))
    return { about: 'missing reasoning', field: 'reasoning' };
  const [, length, characters] = CALL_ID_LENGTH.exec(words) ?? [];
  if (length ?? characters) return { about: 'call ids', length: Number(length ?? characters) };
  // Before the extras, since a tool's own parameter may be called `temperature`.
  const index = TOOL_INDEX.exec(words)?.[1];
  if ((index || SCHEMA.test(words)) && !EXTRAS.cache_control.test(words))
    return { about: 'a tool', index: index ? Number(index) : undefined, words };
  if (/missing.{0,20}thought_signature/i.test(words)) return { about: 'unsigned calls' };
  if (SIGNED.test(words)) {
    // Anthropic counts the user's messages too, and the two take turns.
    return {
      about: 'signed reasoning',
      fromStep: Math.floor(Number(/messages\.(\d+)/.exec(words)?.[1] ?? 0) / 2),
    };
  }
  const extra = (Object.keys(EXTRAS) as (keyof typeof EXTRAS)[]).find((each) => EXTRAS[each].test(words));
  if (extra) return { about: 'extra', extra };
  return /(?<![a-z-])(image|vision|multi-?modal)/i.test(words) ? { about: 'an image' } : undefined;
}

function outputLimitIn(words: string): number | undefined {
  const { input, window } = SHARED_WINDOW.map((wording) => wording.exec(words)?.groups).find(Boolean) ?? {};
  const left = Number(window) - Number(input);
  // Half of it, so that the conversation can grow for a while before the next refusal.
  if (left >= Number(window) * LEAST_SHARE) return Math.floor(left / 2);
  // The figure that follows the limit's name is then the whole window.
  if (window) return undefined;
  return OUTPUT_LIMITS.map((wording) => Number(wording.exec(words)?.[1])).find((limit) => limit > 0);
}
