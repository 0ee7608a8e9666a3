'use strict';

require('./loader.js').loadEntry('sandbox-keeper');
