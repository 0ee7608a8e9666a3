'use strict';

require('./loader.js').loadEntry('worker');
