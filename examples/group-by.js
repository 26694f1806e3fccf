'use strict';
// A query on a table that is stored by columns:
//   SELECT shop, SUM(price * quantity), MAX(price) FROM sales WHERE day >= since GROUP BY shop
const { GPU } = require('gpurs-node');

/** Gives a function from a day to the revenue and the highest price of each shop since then. */
function salesByShop(gpu, table, shopCount) {
  const columns = [table.shop, table.day, table.price, table.quantity].map((column) => gpu.upload(column));
  const kernel = gpu.createKernel(
    function (shop, day, price, quantity, since, revenue, dearest) {
      const row = this.thread.x;
      if (day[row] < since) return;
      this.atomicAdd(revenue, shop[row], price[row] * quantity[row]);
      this.atomicMax(dearest, shop[row], price[row]);
    },
    // Nothing is returned, so the smallest result will do.
    { output: [table.shop.length], reduce: 'sum' },
  );
  return (since) => {
    const [revenue, dearest] = [new Float32Array(shopCount), new Float32Array(shopCount)];
    kernel(...columns, since, revenue, dearest);
    return [revenue, dearest];
  };
}

if (require.main === module) {
  const table = { shop: [0, 1, 0, 1], day: [1, 2, 3, 4], price: [9, 2.5, 4, 1], quantity: [1, 2, 3, 4] };
  console.log(salesByShop(new GPU(), table, 2)(2).join(' and '));
}

module.exports = { salesByShop };
