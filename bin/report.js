'use strict';
// The doctor's report as text.

/** @type {Record<string, (limit: number) => string>} */
const LIMITS = {
  bufferBytes: (bytes) => `${Math.round(bytes / 2 ** 20)} MiB a buffer`,
  buffers: (count) => `${count} buffers a kernel`,
  loopIterations: (count) => `${count} loop iterations a cell`,
  threads: (count) => `${count} thread${count === 1 ? '' : 's'}`,
  vectorBits: (bits) => `${bits}-bit vectors`,
};

/** @param {import('./doctor').TriedDevice} device */
function deviceLines({ index, kind, name, limits, hasDoubles, error }) {
  const described = Object.entries(limits).map(([key, limit]) => LIMITS[key]?.(limit) ?? `${key} ${limit}`);
  return [
    `${index}: ${name} [${kind}]`,
    `   ${[...described, hasDoubles ? 'float64' : 'no float64'].join(', ')}`,
    `   test kernel: ${error ? 'FAILED' : 'ok'}`,
  ];
}

/**
 * @param {string} title
 * @param {string[]} lines
 */
const section = (title, lines) => (lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : []);

/** @param {import('./doctor').Report} report */
function formatReport({ version, node, platform, devices, chosen, advice, problems }) {
  return [
    `gpurs-node ${version}, Node ${node}, ${platform}`,
    ...section('Devices', devices.flatMap(deviceLines)),
    ...section('new GPU() takes', chosen ? [chosen.name, `because ${chosen.reason}`] : []),
    ...section(
      'To use a hardware GPU',
      advice.flatMap(({ cause, fix }) => [`- ${cause}`, `  ${fix}`]),
    ),
    ...section(
      'Problems',
      problems.map((problem) => `- ${problem}`),
    ),
  ].join('\n');
}

module.exports = { formatReport };
