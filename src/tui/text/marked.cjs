// Loading marked adds 8% to the first frame, which has no Markdown. Only CommonJS can load it later without awaiting.
exports.loadMarked = () => require('marked');
