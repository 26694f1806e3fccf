'use strict';
const { onEngines } = require('./support/engines');
const { checkRandomKernel } = require('./support/random-kernel');
const { interpreter } = require('./support/oracle');

onEngines('random kernels agree with the interpreter and with plain JavaScript', (t, gpu, engine) => {
  for (let seed = 0; seed < (engine === 'gl' ? 30 : 100); seed++)
    t.is(checkRandomKernel(seed, [interpreter(), gpu]), undefined);
});
