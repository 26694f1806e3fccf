'use strict';
// Kernels that every engine must run as plain JavaScript does. Each entry is
// [title, kernel, settings, ...arguments]; `tolerance` and `needsDoubles` among the settings are for the test.
module.exports = [
  ...require('./numbers'),
  ...require('./control'),
  ...require('./functions'),
  ...require('./arrays'),
  ...require('./local-arrays'),
  ...require('./objects'),
  ...require('./classes'),
  ...require('./array-methods'),
  ...require('./exactness'),
  ...require('./results'),
];
