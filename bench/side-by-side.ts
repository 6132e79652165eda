/** Gives servers the same job turn about, and keeps each one's median beside its ratio to the peer's. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ENGINES } from '@/test/store';
import { median, rounded } from './measure';

/** Where `chart.mjs` finds the last figures. */
const RESULTS = join(import.meta.dirname, 'results');

export function sideBySide<Entrant extends { name: string }>(title: string, peer: string, entrants: Entrant[]) {
  const table = {};
  return {
    /** Less is better, unless the job's name ends in "a second". A measure may give several named figures, or none. */
    async compare(job: string, rounds: number, measure: (entrant: Entrant) => unknown) {
      const samples = {};
      for (let round = 0; round < rounds; round++) {
        for (const entrant of entrants) {
          const found = (await measure(entrant)) ?? {};
          for (const [part, figure] of typeof found === 'number' ? [['', found]] : Object.entries(found)) {
            const row = part ? `${job}, ${part}` : job;
            samples[row] ??= {};
            samples[row][entrant.name] = [...(samples[row][entrant.name] ?? []), figure];
          }
        }
      }
      for (const [name, taken] of Object.entries(samples)) {
        const row = Object.fromEntries(Object.entries(taken).map(([who, all]) => [who, rounded(median(all))]));
        for (const engine of row[peer] ? ENGINES : []) {
          row[`${engine} ×`] = rounded(name.endsWith('a second') ? row[engine] / row[peer] : row[peer] / row[engine]);
        }
        table[name] = row;
      }
    },
    print() {
      console.table(table);
      mkdirSync(RESULTS, { recursive: true });
      writeFileSync(join(RESULTS, `${title}.json`), JSON.stringify(table, null, 2));
    },
  };
}
