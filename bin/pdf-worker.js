'use strict';

require('./loader.js').loadEntry('pdf-worker');
