/**
 * Whether what pages show as people's statements is what the action log holds. The log is on a hash chain and the tables
 * beside it are not, so each row must have its action, each action its row, and the two must agree in all that is shown.
 */
import type { Actor } from '@/lib/domain/access/roles';

/** One statement, from either side. */
export interface Said {
  /** How a finding names it, such as `a correction`. */
  what: string;
  runId?: string;
  seq?: number;
  /** All that is shown of it but its time. */
  facts: unknown[];
  at?: number;
}

/** From the action log, whose `at` is the row's very time only if it is `exact`. */
export interface Logged extends Said {
  exact?: boolean;
}

export interface Discrepancy {
  runId?: string;
  seq?: number;
  problem: string;
}

/** An action that does not give its row's time was recorded just after it. */
const SLACK_MS = 60_000;

export const whoIs = (actor: Actor | null | undefined): unknown =>
  actor && [actor.id, actor.person, actor.name, actor.role];

/** An action's `said_at`: the time of the row that it commits with. */
export const saidAt = (at: number): string => new Date(Math.floor(at)).toISOString();

const slotOf = ({ what, runId, seq }: Said): string => JSON.stringify([what, runId, seq]);
const keyOf = (said: Said): string => slotOf(said) + JSON.stringify(said.facts);

function sameTime({ at, exact }: Logged, row: Said): boolean {
  if (at === undefined) return true;
  return Math.abs(at - Math.floor(row.at ?? 0)) <= (exact ? 0 : SLACK_MS);
}

export function compareStatements(logged: readonly Logged[], shown: readonly Said[]): Discrepancy[] {
  const unmatched = new Map<string, Said[]>();
  for (const row of shown.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0)))
    unmatched.set(keyOf(row), [...(unmatched.get(keyOf(row)) ?? []), row]);
  const missing = logged.filter((entry) => {
    const rows = unmatched.get(keyOf(entry)) ?? [];
    const at = rows.findIndex((row) => sameTime(entry, row));
    if (at >= 0) rows.splice(at, 1);
    return at < 0;
  });
  const strays = [...unmatched.values()].flat();
  const [lacking, strayed] = [new Set(missing.map(slotOf)), new Set(strays.map(slotOf))];
  const found = ({ what, runId, seq }: Said, problem: string): Discrepancy => ({
    runId,
    seq,
    problem: `${what} ${problem}`,
  });
  return [
    ...strays.map((row) =>
      found(row, lacking.has(slotOf(row)) ? 'differs from what the action log holds' : 'is not in the action log'),
    ),
    ...missing.flatMap((entry) =>
      strayed.has(slotOf(entry)) ? [] : found(entry, 'is in the action log, and is no longer shown'),
    ),
  ];
}
