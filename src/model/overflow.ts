const OVERFLOW = [
  /context[_ ]length[_ ]exceeded|exceed_context_size/i,
  /maximum (context|prompt|model) length/i,
  /(exceed|greater than|larger than|longer than|overflow).{0,60}context (size|length|window|limit)/i,
  /context (size|length|window).{0,30}(exceed|overflow)/i,
  /context length of only/i,
  /(prompt|input) (\(\d+ tokens\) )?(is )?too long|prompt exceeds max/i,
  /(input|prompt) token count.{0,30}exceeds/i,
  /exceeded model token limit|input tokens exceed|range of input length/i,
  /`inputs` (tokens \+|must have less than)/,
  /reduce the length of the messages/i,
  /n_keep.{0,20}>= n_ctx/,
  /context_window_exceeded/,
  // Over a whole minute's allowance of tokens, so no wait would let it through.
  /request too large.{0,200}limit \d+, requested \d+/i,
];

const WINDOW = [
  /n_ctx"?(?:: ?| \()(\d+)/,
  /maximum (?:context|prompt|model) length (?:is|of) (\d+)/i,
  /context (?:size|length|window) (?:\(|of (?:only )?|is (?:only )?)(\d+)/i,
  /> (\d+) maximum/,
  /context limit: \d+ \+ \d+ > (\d+)/,
  /(\d+) maximum context length/i,
  /tokens allowed \((\d+)\)/,
  /limit (\d+), requested/i,
  /(?:exceeds (?:the )?limit of|configured limit of|model token limit:|while limit is) (\d+)/i,
  /input length should be \[\d+, ?(\d+)/,
  /`inputs` .{0,40}(?:<=|less than) (\d+)/,
];

/** Whether a server's error says that the request did not fit, and the window if it names one. */
export function readOverflow(error: string): { window: number | undefined } | undefined {
  if (!OVERFLOW.some((wording) => wording.test(error))) return undefined;
  const plain = error.replace(/(?<=\d),(?=\d{3}\b)/g, '');
  return { window: WINDOW.map((wording) => Number(wording.exec(plain)?.[1])).find((size) => size > 0) };
}
