// The package is CommonJS, so a bundled `import('yaml')` has no named exports. Import this file instead.
export { isMap, isNode, isScalar, LineCounter, parse, parseDocument, visit } from 'yaml';
