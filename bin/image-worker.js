'use strict';

require('./loader.js').loadEntry('image-worker');
