/**
 * The register of writes settled by hand. It is read from the action log, so verification covers it, and a
 * position in that log fixes which writes a frozen population holds.
 */

import { and, eq, gte, inArray, lt, or } from 'drizzle-orm';
import { type Exception, REGISTER_PAGE } from '@/lib/api/audit/audit';
import type { Period, Register, RegisterItem } from '@/lib/api/audit/audit-answers';
import type { Days, RegisterQuery } from '@/lib/api/audit/audit-requests';
import { seesAll } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { dayAfter, startOfDay } from '@/lib/domain/audit/period';
import { ERASED } from '@/lib/domain/log/event-content';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { callWords } from '@/lib/domain/tools/call-words';
import { exactUnits, formatUnits } from '@/lib/domain/tools/money';
import { clip } from '@/lib/json/clip';
import { sha256 } from '@/lib/json/hash';
import { stringOf } from '@/lib/json/value';
import { signatureOf } from '@/lib/server/features/cases/signatures';
import { namesOf } from '@/lib/server/features/search/run-page';
import {
  actionPages,
  actionsSeen,
  type Entry,
  latestAction,
  readEntry,
} from '@/lib/server/ledger/actions/read-actions';
import { actions } from '@/lib/server/ledger/actions/tables';
import { placeKey } from '@/lib/server/ledger/place';
import { masksAmounts, masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { shownEvents } from '@/lib/server/visibility/shown-events';
import { type Amounts, type Freeze, readAmounts } from './frozen-amounts';

interface Detail {
  verdict?: RegisterItem['outcome'];
  route?: string;
  tool?: string;
  tool_version?: string;
  evidence?: string;
  reason?: string;
  override_reason?: string;
  /** Kept in the entry, where erasure does not reach. */
  overridden?: boolean;
  proposed_by?: Actor;
  unresolved_write?: { seq: number; tool: string };
  settled_at?: string;
  caller?: string;
}

/** An item before its events are read. */
export interface Settled extends Omit<RegisterItem, 'runName' | 'summary'> {
  /** Its amount is the one that was frozen, whatever its events say now. */
  frozen?: true;
}

export function periodOf({ from, to, zone }: Days): Period {
  if (from && to && to < from) {
    const problems = [{ path: '$.to', message: 'is before its start' }];
    throw new Refusal('bad_request', 'The period’s last day is before its start.', { problems });
  }
  return {
    zone,
    start: from ? startOfDay(from, zone) : undefined,
    end: to ? startOfDay(dayAfter(to), zone) : undefined,
  };
}

function settledBy({ action, actor, at, run_id: runId, seq: place, detail }: Entry<Detail>): Settled | undefined {
  const seq = action === 'run.abandon' ? detail.unresolved_write?.seq : place;
  const tool = detail.tool ?? detail.unresolved_write?.tool;
  // Only a write's action names a tool.
  if (runId === undefined || seq === undefined || tool === undefined) return undefined;
  const outcome = detail.verdict ?? 'abandoned';
  const imported = action === 'import.settlement';
  const by = imported
    ? detail.caller === undefined
      ? undefined
      : { name: detail.caller }
    : signatureOf(detail.proposed_by ?? actor);
  const flags = {
    override: detail.overridden,
    outcome_unknown: outcome === 'abandoned',
    no_actor: !by,
    by_provider: detail.route === 'lookup',
  };
  return {
    runId,
    seq,
    at: Date.parse(detail.settled_at ?? at),
    tool,
    outcome,
    by,
    approver: detail.proposed_by && signatureOf(actor),
    route: detail.route ?? 'import',
    reason: detail.override_reason ?? detail.reason,
    evidence: detail.evidence,
    toolVersion: detail.tool_version,
    exceptions: (Object.keys(flags) as (keyof typeof flags)[]).filter((flag) => flags[flag]),
  };
}

/** Oldest first, as the action log stood before position `before`. */
export async function settledIn(
  reader: Reader,
  { start = 0, end = 8.64e15 }: Period,
  before?: number,
): Promise<Settled[]> {
  const where = and(
    before === undefined ? undefined : lt(actions.position, before),
    or(
      and(inArray(actions.action, ['run.resolve', 'run.abandon']), gte(actions.at, start), lt(actions.at, end)),
      inArray(actions.action, ['import.settlement', 'case.correction']),
    ),
  );
  const found = new Map<string, Settled>();
  for await (const page of actionPages(reader.database.db, where)) {
    const rows = await actionsSeen(reader, page);
    for (const entry of rows.flatMap((row) => readEntry<Detail>(row) ?? [])) {
      const item = settledBy(entry);
      if (item && item.at >= start && item.at < end) found.set(placeKey(item), item);
      const corrected = entry.action === 'case.correction' && found.get(`${entry.run_id}/${entry.seq}`);
      if (corrected && !corrected.exceptions.includes('corrected')) corrected.exceptions.push('corrected');
    }
  }
  return [...found.values()].sort((a, b) => a.at - b.at);
}

export const ITEMS_PER_READ = 100;
const LONGEST_PAYLOAD = 2000;

/** The items with what their events say, a few at a time. */
export async function* described(reader: Reader, all: readonly Settled[]): AsyncGenerator<RegisterItem[]> {
  for (let from = 0; from < all.length; from += ITEMS_PER_READ) {
    const items = all.slice(from, from + ITEMS_PER_READ);
    const ids = items.map(({ runId }) => runId);
    const shown = await shownEvents(
      reader,
      items.flatMap(({ runId, seq }) => [
        { runId, seq },
        { runId, seq: seq + 1 },
      ]),
    );
    const events = new Map(
      shown.map(({ envelope: { run_id, seq, event } }) => [placeKey({ runId: run_id, seq }), event]),
    );
    const names = await namesOf(reader, ids);
    const maskOf = await masksFor(reader, ids);
    const describe = async ({ frozen, ...item }: Settled): Promise<RegisterItem> => {
      const { runId, seq, toolVersion, reason, evidence } = item;
      const [intent, next] = [events.get(placeKey(item)), events.get(placeKey({ runId, seq: seq + 1 }))];
      const call = intent?.kind === 'ToolCallRequested' ? intent.payload : undefined;
      const table = call && (await reader.tools.consoleFor(call.tool, { toolVersion }, call.input));
      const words = call && callWords(call.tool, call.input, table);
      const erased = stringOf(call?.input) === ERASED || undefined;
      const { money: kept, amountErased } = frozen ? item : { money: words?.money, amountErased: erased };
      const money = masksAmounts(reader.tools, item.tool) ? undefined : kept;
      const summary = words?.summary ?? 'The write cannot be read';
      return {
        ...item,
        runName: names.get(runId) ?? runId,
        summary: erased && money ? `${summary}, ${money.text}` : summary,
        money,
        amountErased,
        reason: reason && maskOf(runId).text(reason),
        evidence: evidence && maskOf(runId).text(evidence),
        input: call && clip(call.input.text, LONGEST_PAYLOAD),
        output: next?.kind === 'ToolCallCompleted' ? clip(next.payload.output.text, LONGEST_PAYLOAD) : undefined,
      };
    };
    yield await Promise.all(items.map(describe));
  }
}

const digestOf = (items: readonly Settled[]): string =>
  sha256(
    items
      .map((item) => `${placeKey(item)}\n`)
      .sort()
      .join(''),
  );

async function frozenAt(
  { database: { db }, actor }: Reader,
  position: number,
): Promise<Entry<Freeze> & { amounts: Amounts }> {
  const entry = await latestAction<Freeze>(db, and(eq(actions.position, position), eq(actions.action, 'audit.freeze')));
  if (!entry || !seesAll(actor, entry.actor.projects))
    throw new Refusal('not_found', `No population was frozen as number ${position}.`);
  const amounts = await readAmounts(db, entry);
  if (amounts) return { ...entry, amounts };
  throw new Refusal(
    'wrong_state',
    `The amounts of population ${position} are not those that were frozen, so it is not shown. Verify the store.`,
  );
}

async function withAmounts(reader: Reader, items: readonly Settled[], frozen?: Amounts): Promise<Settled[]> {
  if (frozen) {
    return items.map((item) => {
      const kept = frozen[placeKey(item)];
      return { ...item, frozen: true, ...(kept === 'erased' ? { amountErased: true } : { money: kept }) };
    });
  }
  const read: Settled[] = [];
  for await (const page of described(reader, items))
    for (const { money, amountErased } of page) read.push({ ...(items[read.length] as Settled), money, amountErased });
  return read;
}

/** The `size` items with the lowest hash of seed and place, which anyone can work out again, and all above a sum. */
function sample(items: readonly Settled[], { seed, size, above }: RegisterQuery): Settled[] {
  const ranked = items
    .map((item) => ({ item, rank: sha256(`${seed}\n${placeKey(item)}`) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  const limit = above === undefined ? undefined : exactUnits(above);
  return ranked.flatMap(({ item }, nth): Settled[] => {
    if (nth < size) return [{ ...item, picked: 'drawn' }];
    const large = limit !== undefined && item.money && exactUnits(item.money.amount.replace(/^-/, '')) > limit;
    return large ? [{ ...item, picked: 'above' }] : [];
  });
}

/** The period's figures, and every item that the query selects. */
export async function selectItems(
  reader: Reader,
  query: RegisterQuery,
): Promise<Omit<Register, 'items' | 'selected'> & { selection: Settled[] }> {
  if (query.seed !== undefined && query.population === undefined) {
    throw badRequest('The sample cannot be drawn', [
      { path: '$.population', message: 'is required: freeze one first' },
    ]);
  }
  const frozen = query.population === undefined ? undefined : await frozenAt(reader, query.population);
  const { zone, start, end } = frozen?.detail ?? periodOf(query);
  const period = { zone, start, end };
  // A population is of the projects of whoever froze it, so its figures are the same for everyone who may open it.
  const actor = { ...reader.actor, projects: (frozen ?? reader).actor.projects };
  const settled = await settledIn({ ...reader, actor }, period, frozen && (frozen.detail.before ?? frozen.position));
  const items = await withAmounts(reader, settled, frozen?.amounts);

  const sums = new Map<string, { count: number; units: bigint }>();
  const exceptions: Record<Exception, number> = {
    override: 0,
    outcome_unknown: 0,
    corrected: 0,
    no_actor: 0,
    by_provider: 0,
  };
  let [amountsErased, amountsMasked] = [0, 0];
  for (const { money, amountErased, outcome, tool, exceptions: flags } of items) {
    for (const flag of flags) exceptions[flag]++;
    if (outcome !== 'went_through' && outcome !== 'by_hand') continue;
    if (amountErased) amountsErased++;
    else if (!money && masksAmounts(reader.tools, tool)) amountsMasked++;
    if (!money) continue;
    const { count = 0, units = 0n } = sums.get(money.currency) ?? {};
    sums.set(money.currency, { count: count + 1, units: units + exactUnits(money.amount) });
  }
  const drawn = query.seed === undefined ? items : sample(items, query);
  return {
    period,
    population: frozen && {
      id: frozen.position,
      at: Date.parse(frozen.at),
      by: frozen.actor.name,
      digest: digestOf(items),
    },
    count: items.length,
    totals: [...sums.keys()].sort().map((currency) => {
      const { count = 0, units = 0n } = sums.get(currency) ?? {};
      return { currency, count, text: formatUnits(units, currency) };
    }),
    amountsErased,
    amountsMasked,
    exceptions,
    selection: drawn.filter((item) => !query.exception || item.exceptions.includes(query.exception)),
  };
}

export async function readRegister(reader: Reader, query: RegisterQuery): Promise<Register> {
  const { selection, ...figures } = await selectItems(reader, query);
  const items: RegisterItem[] = [];
  for await (const page of described(reader, selection.slice(query.offset, query.offset + REGISTER_PAGE)))
    items.push(...page);
  return { ...figures, selected: selection.length, items };
}
