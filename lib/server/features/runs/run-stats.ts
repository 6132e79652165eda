/** Counts and plots of a filter's runs. They cover a bounded number of them, and say when that is not all. */
import type { RunStats } from '@/lib/api/runs/run-stats';
import type { RunFilter } from '@/lib/api/runs/runs';
import { NEEDS_A_PERSON } from '@/lib/domain/driving/causes';
import { plotPeriods } from '@/lib/domain/runs/plot-periods';
import { FIRST, type Match, matchingRuns } from '@/lib/server/features/search/matching-runs';
import type { RunFacets } from '@/lib/server/features/search/run-indexer';
import type { Reader } from '@/lib/server/visibility/payloads';
import { recordedAt } from './outline';

const MOST_RUNS = 5000;
const RUNS_PER_READ = 1000;
const MOST_VALUES = 50;

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const WAITS: [label: string, under: number][] = [
  ['Under 5 min', 5 * MINUTE],
  ['5 min to 1 h', HOUR],
  ['1 h to 1 day', DAY],
  ['Over 1 day', Number.POSITIVE_INFINITY],
];

function tally(counts: readonly (readonly [string, number])[]): [string, number][] {
  const totals = new Map<string, number>();
  for (const [name, count] of counts) if (count > 0) totals.set(name, (totals.get(name) ?? 0) + count);
  return [...totals].sort(([a, aCount], [b, bCount]) => bCount - aCount || (a < b ? -1 : 1)).slice(0, MOST_VALUES);
}

const occurrences = (names: readonly string[]): [string, number][] => tally(names.map((name) => [name, 1]));

function overTime(
  matches: readonly Match[],
  facets: Map<string, RunFacets>,
  zone: string,
): Pick<RunStats, 'periodMs' | 'periods'> {
  if (matches.length === 0) return { periodMs: MINUTE, periods: [] };
  const times = matches.map(({ lastAt }) => lastAt);
  const { periodMs, starts } = plotPeriods(Math.min(...times), Math.floor(Math.max(...times)), zone);
  const periods: RunStats['periods'] = starts.map((at) => ({ at, states: {}, tokens: 0 }));
  for (const { id, lastAt, state } of matches) {
    const period = periods.findLast(({ at }) => at <= lastAt) as RunStats['periods'][number];
    period.states[state] = (period.states[state] ?? 0) + 1;
    period.tokens += facets.get(id)?.tokens ?? 0;
  }
  return { periodMs, periods };
}

/** What choosing each state would list. For a state that needs a person, that includes branches, which other lists leave out. */
async function countStates(reader: Reader, filter: RunFilter, matches: readonly Match[]): Promise<RunStats['states']> {
  const counts = Object.fromEntries(occurrences(matches.map(({ state }) => state)));
  for (const state of filter.state || filter.q ? [] : NEEDS_A_PERSON) {
    const { length } = await matchingRuns(reader, { ...filter, state }, FIRST, MOST_RUNS);
    if (length > 0) counts[state] = length;
  }
  return counts;
}

export async function runStats(reader: Reader, filter: RunFilter & { zone: string }): Promise<RunStats> {
  const found = await matchingRuns(reader, filter, FIRST, MOST_RUNS + 1);
  const matches = found.slice(0, MOST_RUNS);
  const facets = new Map<string, RunFacets>();
  const waits: number[] = [];
  for (let at = 0; at < matches.length; at += RUNS_PER_READ) {
    const rows = await reader.database.query<[string, string | null, number[]]>(
      `select id, (select facets from search_runs where run_id = id), array(
         select at - (select ${recordedAt} from events where run_id = id and seq = resolutions.seq) from resolutions where run_id = id
       ) from unnest($1::uuid[]) as id`,
      [matches.slice(at, at + RUNS_PER_READ).map(({ id }) => id)],
    );
    for (const [id, text, waited] of rows) {
      if (text) facets.set(id, JSON.parse(text));
      waits.push(...waited);
    }
  }

  const all = [...facets.values()];
  const waitOf = (ms: number): string | undefined => WAITS.find(([, under]) => ms < under)?.[0];
  return {
    total: matches.length,
    partial: found.length > matches.length,
    states: await countStates(reader, filter, matches),
    tools: occurrences(all.flatMap(({ tools }) => tools.map(([name]) => name))),
    agents: occurrences(all.flatMap(({ agent }) => agent ?? [])),
    labels: occurrences(all.flatMap(({ labels }) => labels)),
    failures: tally(all.flatMap(({ tools }) => tools)),
    ...overTime(matches, facets, filter.zone),
    resolving: {
      medianMs: waits.sort((a, b) => a - b)[waits.length >> 1],
      spread: WAITS.map(([label]) => [label, waits.filter((ms) => waitOf(ms) === label).length]),
    },
  };
}
