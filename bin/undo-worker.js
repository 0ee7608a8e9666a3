'use strict';

require('./loader.js').loadEntry('undo-worker');
