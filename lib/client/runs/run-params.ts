/** What the run pages keep in their address. A value that cannot be read counts as absent. */
import { createParser, parseAsBoolean, parseAsString } from 'nuqs/server';
import type { FilterText } from '@/lib/api/runs/runs';
import { rangeEnd } from '@/lib/domain/audit/period';

const whole = createParser({ parse: (text) => (/^\d{1,9}$/.test(text) ? Number(text) : null), serialize: String });

/** These stay as typed, so that the server can say what is wrong with one. */
const text = parseAsString;

export const filterParams = {
  q: text,
  state: text,
  project: text,
  tool: text,
  agent: text,
  label: text,
  from: text,
  to: text,
  idle: text,
};

/** The filter that an address means to a reader in this zone. A date there is read as if it were entered in its box. */
export function filterIn(given: Required<FilterText>, timeZone: string): Required<FilterText> {
  return {
    ...given,
    q: given.q?.trim() || null,
    from: rangeEnd('from', given.from, timeZone),
    to: rangeEnd('to', given.to, timeZone),
  };
}

export const inboxParams = { project: text, tool: text, finding: text, older: text };
export const reviewParams = { kind: text, project: text, tool: text, older: text };
export const listParams = { ...filterParams, cursor: text };
/** `at` is where the scrubber stands. */
export const timelineParams = {
  attempt: whole,
  seq: whole,
  at: whole,
  q: text,
  only: text,
  follow: parseAsBoolean.withDefault(false),
};
export const storyParams = { seq: whole, from: whole };
export const gridParams = { from: whole.withDefault(0), attempt: whole.withDefault(1) };
export const comparisonParams = { branch: whole, after: whole, left: text, right: text, from: whole.withDefault(0) };
/** `run` is the branch that holds `seq`, and `source` picks one of that step's edges. */
export const graphParams = { seq: whole, run: text, source: whole };
export const batchPageParams = { outcome: text, from: whole.withDefault(0) };
