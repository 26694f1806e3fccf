'use strict';
const js = require('@eslint/js');
const globals = require('globals');

/** Each room of lib/, with the rooms that it may import. docs/architecture.md says what they are for. */
const ROOMS = { compat: ['api', 'run', 'data'], api: ['run', 'data'], run: ['data'], data: [] };

function keepOut(files, rooms) {
  const selector = `CallExpression[callee.name='require'] > Literal[value=/(^|\\u002F)(${rooms.join('|')})\\u002F/]`;
  const message = `${files} may not import from ${rooms.join(', ')}. See docs/architecture.md.`;
  return { files: [files], rules: { 'no-restricted-syntax': ['error', { selector, message }] } };
}

const roomRules = Object.entries(ROOMS).flatMap(([room, allowed]) => {
  const others = Object.keys(ROOMS).filter((other) => other !== room && !allowed.includes(other));
  return others.length > 0 ? keepOut(`lib/${room}/**`, others) : [];
});

module.exports = [
  { ignores: ['target/'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  { languageOptions: { globals: globals.node }, rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  { files: ['__test__/fixtures/jest/**', 'examples/**/*.test.js'], languageOptions: { globals: globals.jest } },
  ...roomRules,
  keepOut('lib/*.js', Object.keys(ROOMS)),
  // These kernels use JavaScript's awkward corners on purpose.
  {
    files: ['__test__/support/corpus/{control,functions}.js', 'src/**/*.js'],
    rules: { 'no-fallthrough': 'off', 'no-redeclare': 'off', 'no-undef': 'off', 'no-unused-vars': 'off' },
  },
];
