'use strict';

require('./loader.js').loadEntry('read-ahead-worker');
