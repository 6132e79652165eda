/** Draws the README's chart from the figures that `npm run bench` last left in `bench/results`. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const JOBS = [
  ['Recording, 32 agents', 'Salvor', 'recording', '32 agents, events a second'],
  ['24 agents, just started', 'Salvor', 'cold', '24 agents from a cold start, next 5 s, events a second'],
  ['One agent, on our SDK', 'Salvor', 'recording', 'one agent on our SDK, events a second'],
  ['One agent, on its protocol', 'Salvor', 'recording', 'one agent, events a second'],
  ['Replaying 1,001 events', 'Salvor', 'recording', 'replaying 1001 events, ms'],
  ['A step at 10,000 events', 'Salvor', 'recording', 'a step at 10000 events, ms'],
  ['Cold run list', 'Temporal’s UI', 'pages', 'run list, visible, ms'],
  ['Cold run page, 11 events', 'Temporal’s UI', 'pages', 'run of 11 events, visible, ms'],
  ['Cold run page, 10,000 events', 'Temporal’s UI', 'pages', 'last of 10000 events, visible, ms'],
];
const ENGINES = { embedded: 'Embedded', postgres: 'Postgres' };
const [WIDTH, TOP, ROW, BAR, ONE, DECADE] = [760, 64, 44, 13, 290, 108];
const BOTTOM = TOP + ROW * JOBS.length;

/** @param {number} ratio @returns {number} */
const xOf = (ratio) => Math.round(ONE + DECADE * Math.log10(ratio));

/** @param {string[]} job @param {number} nth @returns {string} */
function drawJob([title, peer, file, name], nth) {
  const figures = JSON.parse(readFileSync(join(import.meta.dirname, 'results', `${file}.json`), 'utf8'))[name];
  const top = TOP + nth * ROW + 7;
  const bars = Object.keys(ENGINES).map((engine, at) => {
    const ratio = figures[`${engine} ×`];
    const [x, y] = [xOf(ratio), top + at * (BAR + 2)];
    const label = `${ratio.toLocaleString('en', { maximumSignificantDigits: 2 })}×`;
    return `<rect class="${engine}" x="${Math.min(x, ONE)}" y="${y}" width="${Math.abs(x - ONE)}" height="${BAR}"/>
<text x="${Math.max(x, ONE) + 6}" y="${y + 11}" font-size="12">${label}</text>`;
  });
  return `<text x="16" y="${top + 12}">${title}</text><text class="quiet" x="16" y="${top + 27}">against ${peer}</text>
${bars.join('\n')}`;
}

const grid = [1, 10, 100, 1000].map(
  (ratio) => `<path class="${ratio === 1 ? 'even' : 'grid'}" d="M${xOf(ratio)} ${TOP}V${BOTTOM}"/>
<text class="quiet" x="${xOf(ratio)}" y="${BOTTOM + 18}" text-anchor="middle">${ratio === 1 ? 'as fast' : `${ratio.toLocaleString('en')}×`}</text>`,
);
const legend = Object.entries(ENGINES).map(
  ([engine, label], at) => `<rect class="${engine}" x="${560 + 100 * at}" y="21" width="12" height="12"/>
<text x="${578 + 100 * at}" y="32" font-size="13">${label}</text>`,
);

writeFileSync(
  join(import.meta.dirname, '..', 'docs', 'images', 'speed.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${BOTTOM + 36}" viewBox="0 0 ${WIDTH} ${BOTTOM + 36}" font-family="system-ui, sans-serif" font-size="14">
<title>How many times as fast as its peers Drydock is</title>
<style>
.page{fill:#fff}text{fill:#1c2430}.quiet{fill:#5b6675;font-size:12px}.grid{stroke:#e2e6ec}.even{stroke:#5b6675}.embedded{fill:#7fb0e8}.postgres{fill:#1f5fb0}
@media (prefers-color-scheme:dark){.page{fill:#0d1117}text{fill:#e6edf3}.quiet{fill:#9aa5b1}.grid{stroke:#262d36}.even{stroke:#9aa5b1}.embedded{fill:#a9cdf7}.postgres{fill:#3f86dd}}
</style>
<rect class="page" width="100%" height="100%" rx="8"/>
<text x="16" y="32" font-size="16" font-weight="600">Times as fast as the peer, side by side</text>
<text class="quiet" x="16" y="50">Two shared cores; logarithmic scale</text>
${[...legend, ...grid, ...JOBS.map(drawJob)].join('\n')}
</svg>
`,
);
