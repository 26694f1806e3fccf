'use strict';
// The price of an Asian call option: the mean payoff over many paths, with no array of payoffs in between.
const { GPU } = require('gpurs-node');

function payoff(spot, strike, rate, volatility) {
  // Each path has a generator of its own, so the price is the same on every device.
  let state = Math.imul(this.thread.x + 1, 0x9e3779b9);
  const uniform = () => {
    state = (Math.imul(state, 747796405) + 2891336453) | 0;
    const bits = Math.imul(state ^ (state >>> ((state >>> 28) + 4)), 277803737);
    return (((bits ^ (bits >>> 22)) >>> 9) + 0.5) / 2 ** 23;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const { dates } = this.constants;
  let [price, total] = [spot, 0];
  for (let date = 0; date < dates; date++) {
    price *= Math.exp((rate - volatility ** 2 / 2) / dates + (volatility / Math.sqrt(dates)) * normal());
    total += price;
  }
  return Math.exp(-rate) * Math.max(total / dates - strike, 0);
}

/** The option runs for a year. */
function pricer(gpu, paths, dates) {
  const sum = gpu.createKernel(payoff, { output: [paths], constants: { dates }, reduce: 'sum' });
  return ({ spot, strike, rate, volatility }) => sum(spot, strike, rate, volatility) / paths;
}

if (require.main === module)
  console.log(pricer(new GPU(), 1e6, 12)({ spot: 100, strike: 100, rate: 0.05, volatility: 0.2 }).toFixed(2));

module.exports = { pricer };
