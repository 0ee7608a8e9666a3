import { expect, test } from 'vitest';
import { PathIndex } from '../../../src/tools/search/completion/path-index.ts';

const index = new PathIndex();
index.load(['.env', 'README.md', 'src/cart.ts', 'src/pay/card-reader.ts', 'test/old-cart.ts'].join('\0'));

test.each([
  ['', ['README.md', 'src/', 'test/', '.env']],
  ['src/', ['src/cart.ts', 'src/pay/']],
  ['CART', ['src/cart.ts', 'test/old-cart.ts', 'src/pay/card-reader.ts']],
  ['payread', ['src/pay/card-reader.ts']],
])('%j lists %j first', (query, first) => expect(index.search(query).slice(0, first.length)).toEqual(first));

test('letters out of order match nothing', () => expect(index.search('vne')).toEqual([]));
