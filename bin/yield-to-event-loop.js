'use strict';

const SLICE_MS = 3;

let sliceBegan = 0;

/** Lets the event loop turn if it has been held for a slice. A turn after every small step would add up. */
exports.yieldToEventLoop = async function yieldToEventLoop() {
  if (Math.abs(Date.now() - sliceBegan) < SLICE_MS) return;
  await new Promise((resolve) => setImmediate(resolve));
  sliceBegan = Date.now();
};
