'use strict';
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['target/'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  { languageOptions: { globals: globals.node }, rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  { files: ['__test__/fixtures/jest/**', 'examples/**/*.test.js'], languageOptions: { globals: globals.jest } },
  // These kernels use JavaScript's awkward corners on purpose.
  {
    files: ['__test__/support/corpus/{control,functions}.js'],
    rules: { 'no-fallthrough': 'off', 'no-redeclare': 'off', 'no-undef': 'off', 'no-unused-vars': 'off' },
  },
];
