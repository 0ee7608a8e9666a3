'use strict';

require('./loader.js').loadEntry('paths-worker');
