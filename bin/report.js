'use strict';
// The doctor's report as text.

/** @type {Record<string, (limit: number) => string>} */
const LIMITS = {
  bufferBytes: (bytes) => `${Math.round(bytes / 2 ** 20)} MiB a buffer`,
  buffers: (count) => `${count} buffers a kernel`,
  threads: (count) => `${count} thread${count === 1 ? '' : 's'}`,
  vectorBits: (bits) => `${bits}-bit vectors`,
};

/** @param {import('./verify/answers').Answers} answers */
function answerLines({ right, declined, wrong }) {
  const reasons = Array.from(new Set(declined), (reason) => `  because ${reason}`);
  return [
    `known answers: ${right} right, ${wrong.length} wrong, ${declined.length} left to the other engine`,
    ...reasons,
  ];
}

/** @param {import('./verify/speed').Speed} speed */
function speedLines(speed) {
  const round = (/** @type {number} */ figure) => Number(figure.toPrecision(2));
  return [
    `upload ${round(speed.uploadGBps)} GB/s, readback ${round(speed.readbackGBps)} GB/s, small call ${round(speed.smallCallMicroseconds)} µs`,
    `element-wise ${round(speed.elementWiseGBps)} GB/s, matrix product ${round(speed.matrixProductGflops)} GFLOP/s`,
  ];
}

/** @param {import('./doctor').TriedDevice} device */
function deviceLines({ index, kind, name, id, limits, hasDoubles, quirks, error, answers, speed }) {
  const described = Object.entries(limits).map(([key, limit]) => LIMITS[key]?.(limit) ?? `${key} ${limit}`);
  const details = [
    [...described, hasDoubles ? 'float64' : 'no float64'].join(', '),
    ...(quirks.length > 0 ? [`the driver ${quirks.join(', ')}`] : []),
    `test kernel: ${error ? 'FAILED' : 'ok'}`,
    ...(answers ? answerLines(answers) : []),
    ...(speed ? speedLines(speed) : []),
  ];
  return [`${index}: ${name} [${kind}]${id ? ` ${id}` : ''}`, ...details.map((line) => `   ${line}`)];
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
