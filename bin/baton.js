#!/usr/bin/env node
'use strict';

// Loading ES modules with require() is the newest feature that baton needs.
if (!process.features.require_module) {
  console.error(
    `baton needs Node.js 20.19, 22.12 or later, and this is ${process.version}. Get one from https://nodejs.org.`,
  );
  process.exit(1);
}

require('./loader.js').loadEntry('main').main(process.argv.slice(2));
