// Takes the place of Ink's layout step (see scripts/build/patches.js). That step splits every row of every frame
// into styled cells and joins them again, which was most of the cost of streaming. Our rows are finished already.

import type { DOMElement } from 'ink';

type Node = DOMElement['childNodes'][number];

/** A style code or a link, which is kept, or any other control character but a tab or a line feed. */
// oxlint-disable-next-line no-control-regex
const CONTROL = /(\x1b\[[\d;:]*m|\x1b\]8;[^\0-\x1f\x7f-\x9f]*(?:\x07|\x1b\\))|[\0-\x08\x0b-\x1f\x7f-\x9f]/g;

/** Puts each `<Text>` below the one before. The props of `<Box>` and `<Text>` have no effect. */
export default function stackRows(root: DOMElement): {
  output: string;
  outputHeight: number;
  staticOutput: string;
} {
  const live = textsIn(root);
  const finished = root.staticNode ? textsIn(root.staticNode) : [];
  const output = live.join('\n');
  return {
    output,
    outputHeight: live.length === 0 ? 0 : output.split('\n').length,
    staticOutput: finished.map((text) => `${text}\n`).join(''),
  };
}

function textsIn(parent: DOMElement, texts: string[] = []): string[] {
  for (const node of parent.childNodes) {
    if (node.nodeName === 'ink-text') texts.push(contentOf(node));
    else if (node.nodeName !== '#text' && !node.internal_static) textsIn(node, texts);
  }
  return texts;
}

/** Views make outside text inert. As in Ink's own step, a control that one of them missed goes no further. */
function contentOf(node: Node): string {
  return node.nodeName === '#text'
    ? node.nodeValue.replace(CONTROL, '$1')
    : node.childNodes.map(contentOf).join('');
}
