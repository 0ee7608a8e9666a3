import { fieldsOf, parseFields } from '../../system/fields.ts';

/** After more than this, JSON or a code block is taken for part of an answer. */
const MAX_LEAD_IN = 300;

/** How each family of models opens a call. What must follow a tag tells its use from a mention. */
const OPENERS = [
  /<(?:\w+:)?tool_calls?>\s*(?:[{[<]|[\w.-]+\s*(?:<|\{|$))/, // Qwen, Hermes, GLM
  /<function=[\w.-]+>/, // Qwen3-Coder, Llama
  /<\|python_(?:tag|start)\|>\s*[{[\w]/, // Llama
  /\[TOOL_CALLS\]\s*(?:[{[]|[\w.-]+\s*[{[])/, // Mistral
  /<[｜|]tool▁calls?▁begin[｜|]>\s*(?:<|[\w.-]+<)/, // DeepSeek
  /<\|tool_call(?:s_section)?_begin\|>\s*(?:<|functions\.)/, // Kimi
  /(?:<\|start\|>assistant ?)?(?:(?:<\|channel\|>|assistant)?(?:commentary|analysis) )?to=functions\.[\w-]/, // gpt-oss
  /(?:<\|tool_call>|<start_function_call>)\s*call:|```tool_(?:code|call)\n/, // Gemma
  /<(?:\w+:|｜DSML｜)?(?:(?:function|tool)_calls>\s*<|invoke name=)/, // Claude, DeepSeek
];
const OPENER = new RegExp(OPENERS.map(({ source }) => source).join('|'));
/** A closing tag, bracket or fence, where an explanation would go on in prose. */
const CLOSER = /(?:[>}\]]|```)$/;
const FENCE_BEFORE = /```\w*\s*$/;
/** Where JSON, or Llama's `[read(path="a")]`, may begin. */
const BARE_START = /(?<=^|\n|[.:] )[ \t]*(?:```\w*\s*)?(?=[{[])/g;
/** A lead-in that presents what follows as a specimen. */
const PRESENTS =
  /\b(?:examples?|e\.g\.|for instance|looks? like|like (?:this|so)|format|syntax|markup|would be)(?!\w)[^.\n]*:\s*$/i;

/**
 * Whether a reply is a tool call that the server failed to parse, with or without a lead-in. Such a call is
 * never run, since it may be a quotation from a file, so a wrong guess only costs a request.
 */
export function isWrittenCall(reply: string, tools: readonly string[]): boolean {
  const text = reply.trim();
  const start = callStart(text, tools);
  if (start === undefined) return false;
  const leadIn = text.slice(0, start).replace(FENCE_BEFORE, '');
  if (PRESENTS.test(leadIn.slice(-MAX_LEAD_IN))) return false;
  const isFenced = leadIn.length < start;
  return leadIn.length <= MAX_LEAD_IN || (!isFenced && namesTool(text.slice(start), tools));
}

/** Whether reasoning of any length stops at a call, as when the model never closed its thought. */
export function endsInWrittenCall(reasoning: string, tools: readonly string[]): boolean {
  const text = reasoning.trim();
  const lastParagraph = text.slice(text.lastIndexOf('\n\n') + 1).trim();
  return (OPENER.test(text) && CLOSER.test(text)) || callStart(lastParagraph, tools) !== undefined;
}

function callStart(text: string, tools: readonly string[]): number | undefined {
  const opener = OPENER.exec(text);
  if (opener && isMarkupToTheEnd(text, opener.index, tools)) return opener.index;
  const starts = [...text.slice(0, MAX_LEAD_IN + 20).matchAll(BARE_START)];
  return starts.find((start) => isBareCall(text.slice(start.index + start[0].length), tools))?.index;
}

function isMarkupToTheEnd(text: string, start: number, tools: readonly string[]): boolean {
  const before = text.slice(0, start);
  const markup = text.slice(start);
  // A model that means a call does not put it in inline code or a block quote.
  if (/(?:`|^>.*)$/.test(before.slice(before.lastIndexOf('\n') + 1).slice(0, MAX_LEAD_IN))) return false;
  if (FENCE_BEFORE.test(before)) return markup.endsWith('```') && namesTool(markup, tools);
  // A call that opens the reply may have been cut off, and so have no closer.
  return (
    CLOSER.test(markup) || (start === 0 && !/(?:[>}\]]|```)\s+\p{L}[^<>{}]*[.!?]$/u.test(markup.slice(-2000)))
  );
}

function namesTool(markup: string, tools: readonly string[]): boolean {
  const words = markup.slice(0, 200).split(/[^\w-]+/);
  return words.some((word) => tools.includes(word));
}

function isBareCall(text: string, tools: readonly string[]): boolean {
  const body = text.replace(/(?:```|<\/tool_call>|<\|\w+\|>)$/, '').trim();
  const pythonic = /^\[([\w-]+)\(.*\)\]$/s.exec(body);
  if (pythonic) return tools.includes(pythonic[1] ?? '');
  // Several calls come as an array, one to a line, or between semicolons.
  const { calls } = parseFields(`{"calls":[${body.replaceAll(/\}[;\n]\s*\{/g, '},{')}]}`) ?? {};
  const [first] = Array.isArray(calls) ? calls.flat() : [];
  return isCallObject(first, tools);
}

function isCallObject(value: unknown, tools: readonly string[]): boolean {
  const outer = fieldsOf(value);
  const listed = Array.isArray(outer.tool_calls) ? fieldsOf(outer.tool_calls[0]) : outer;
  const call = { ...listed, ...fieldsOf(listed.function ?? listed.tool_call ?? listed.function_call) };
  const name = call.name ?? call.tool ?? call.tool_name ?? call.function;
  const hasArguments = ['arguments', 'parameters', 'args', 'input'].some((key) => key in call);
  // With a description, it is a tool's definition.
  return hasArguments && !('description' in call) && tools.some((tool) => tool === name);
}
