'use strict';
// Writes the first inputs of each target into corpus/.
const fs = require('node:fs');
const path = require('node:path');
const corpus = require('../__test__/support/corpus');
const { STORED_SAMPLES } = require('./exercise');

function write(target, inputs) {
  const folder = path.join(__dirname, 'corpus', target);
  fs.mkdirSync(folder, { recursive: true });
  inputs.forEach((input, index) => fs.writeFileSync(path.join(folder, `seed-${index}`), input));
}

/** The bits of targets/front_end.rs that suit any kernel: doubles, sizes that vary, and OpenGL ES. */
const CHOICES = 0b11001;

write(
  'front_end',
  corpus.map(([, kernel, { functions = [] }], index) => {
    const text = [kernel, ...functions].join('\0').replace(/^ +/gm, '');
    return String.fromCharCode(index & CHOICES) + text;
  }),
);
write('stored_json', STORED_SAMPLES);
