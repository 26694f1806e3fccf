'use strict';
// Draws the benchmark's ratios as an SVG picture: a panel for each comparison, and a bar for each workload.
const [PANEL_WIDTH, NAME_WIDTH, BARS_WIDTH, ROW_HEIGHT, TOP] = [300, 150, 110, 16, 48];
const [FASTER, SLOWER] = ['#1a7f64', '#c2571a'];

const twoDigits = (ratio) => (ratio < 100 ? ratio.toPrecision(2) : Number(ratio.toPrecision(2)));

/** A bar starts at a ratio of 1. The scale is logarithmic, so twice and half as fast have the same length. */
function drawPanel({ title, mean, ratios }, index) {
  const logs = Object.values(ratios).map(Math.log2);
  const [low, high] = [Math.min(-1, ...logs), Math.max(2, ...logs)];
  const xOf = (ratio) => Math.round(NAME_WIDTH + (BARS_WIDTH * (Math.log2(ratio) - low)) / (high - low));
  const rows = Object.entries(ratios).flatMap(([name, ratio], row) => {
    const y = TOP + row * ROW_HEIGHT;
    const [left, right] = [xOf(Math.min(1, ratio)), xOf(Math.max(1, ratio))];
    return [
      `<text x="${NAME_WIDTH - 6}" y="${y + 10}" text-anchor="end">${name}</text>`,
      `<rect x="${left}" y="${y}" width="${right - left}" height="12" fill="${ratio < 1 ? SLOWER : FASTER}"/>`,
      `<text x="${right + 4}" y="${y + 10}">${twoDigits(ratio)}</text>`,
    ];
  });
  return [
    `<g transform="translate(${index * PANEL_WIDTH})">`,
    `<text x="10" y="20" font-size="13" font-weight="bold">${title}</text>`,
    `<text x="10" y="36">Geometric mean ${twoDigits(mean)}</text>`,
    ...rows,
    `<path d="M${xOf(1)} ${TOP - 2}v${logs.length * ROW_HEIGHT}" stroke="#555"/>`,
    '</g>',
  ];
}

/** Each panel is `{ title, mean, ratios }`, where `ratios` has the peer's time over ours for each workload. */
function drawChart(panels, device) {
  const mostRows = Math.max(...panels.map(({ ratios }) => Object.keys(ratios).length));
  const [width, height] = [panels.length * PANEL_WIDTH, TOP + mostRows * ROW_HEIGHT + 28];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="11">`,
    `<rect width="${width}" height="${height}" fill="white"/>`,
    ...panels.flatMap(drawPanel),
    `<text x="10" y="${height - 8}">Their time over ours, on ${device}. Above 1, gpurs-node is faster.</text>`,
    '</svg>\n',
  ].join('\n');
}

module.exports = { drawChart };
