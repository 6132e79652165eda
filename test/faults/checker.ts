/**
 * Judges a store against what was witnessed outside it. It imports nothing of the product: the chains and the fold are
 * worked out here from their published definitions, so that a mistake there is not repeated.
 */
import { createHash } from 'node:crypto';
import { isDeepStrictEqual as same } from 'node:util';

const TABLES = {
  runs: 'select id, state, length, head_hash, record from runs where length > 0',
  events: 'select run_id as run, seq, hash, envelope from events order by run_id, seq',
  receipts: 'select run_id as run, seq, request_id, verdict from resolutions',
  actions: 'select position, hash, entry from actions order by position',
  deliveries: "select id, kind from deliveries where kind <> 'overdue'",
};

/** `query` gives rows as arrays. */
export async function readTables(query) {
  const tables = {};
  for (const [name, select] of Object.entries(TABLES))
    tables[name] = (await query(`select row_to_json(one)::text from (${select}) as one`)).map(([row]) =>
      JSON.parse(row),
    );
  return tables;
}

const sha256 = (...lines) => createHash('sha256').update(lines.join('\n')).digest('hex');
const FIRST_HASH = '0'.repeat(64);
const place = ({ run, seq }) => `${run} ${seq}`;
const paymentName = ({ tool, request }) => `${tool} ${request}`;
const isIntent = ({ kind }) => kind.endsWith('CallRequested');
const isResult = ({ kind }) => kind.endsWith('CallCompleted');

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(item);
  return groups;
}

const holds = (event, { kind, payload }) =>
  event?.kind === kind && Object.entries(payload).every(([key, value]) => same(event.payload[key], value));

function* lostEvents({ at, acknowledged, payments }) {
  for (const promise of acknowledged)
    if (!holds(at.get(place(promise))?.[0], promise)) yield `${promise.kind} was acknowledged at ${place(promise)}`;
  for (const { run, seq, tool, key } of payments) {
    const intent = { kind: 'ToolCallRequested', payload: { tool, idempotency_key: key } };
    if (!holds(at.get(place({ run, seq }))?.[0], intent)) yield `a payment has no intent at ${run} ${seq}`;
  }
}

function* doubledPositions({ logs, acknowledged }) {
  for (const [position, [first, ...later]] of grouped(acknowledged, place))
    if (!later.every((promise) => holds(first, promise))) yield `different events were acknowledged at ${position}`;
  for (const log of logs.values()) {
    for (const [nth, event] of log.entries()) {
      const before = log[nth - 1];
      if (event.seq !== nth) yield `event ${nth} of its run is at ${place(event)}`;
      const closes = before !== undefined && isIntent(before);
      if (isResult(event) !== closes || (closes && event.payload.seq !== before.seq))
        yield `calls and results do not pair at ${place(event)}`;
    }
  }
}

function* doubledWrites({ payments }) {
  for (const [write, made] of grouped(payments, paymentName))
    if (made.length > 1) yield `${write} was paid at ${made.map(place).join(' and ')}`;
}

function* unaccountedPayments({ logs, payments, inbox }) {
  const waiting = new Set(inbox.map(place));
  for (const payment of payments) {
    const records = ({ kind, payload }) =>
      kind === 'ToolCallCompleted' && !payload.deduplicated_from && payload.output?.receipt === payment.receipt;
    if (!logs.get(payment.run)?.some(records) && !waiting.has(place(payment)))
      yield `${paymentName(payment)} was paid at ${place(payment)}, and is neither done nor in the inbox`;
  }
}

function* skippedPayments({ logs, wanted, payments, declines, inbox }) {
  const answered = new Set([...payments, ...declines].map(paymentName));
  const waitingJobs = new Set(inbox.map(({ run }) => logs.get(run)?.[0].payload.drydock?.parent?.root ?? run));
  for (const payment of wanted)
    if (!answered.has(paymentName(payment)) && !waitingJobs.has(payment.job))
      yield `${paymentName(payment)} was neither paid nor declined, and its job ${payment.job} is not in the inbox`;
}

const settledByPeople = (events) =>
  events
    .filter(({ payload }) => payload.settled_by === 'operator')
    .map(({ run, payload }) => ({ run, seq: payload.seq }));

/** Letting a held write be sent is a decision of its own. It has no result, and the write may be resolved later. */
const decision = (one) => `${place(one)}${one.sent || one.verdict === 'send' ? ' (send)' : ''}`;

function* wrongReceipts({ events, receipts, actions, resolves }) {
  const audited = actions
    .map(({ entry }) => JSON.parse(entry))
    .filter(({ action }) => ['run.resolve', 'hold.decide'].includes(action))
    .map(({ run_id: run, seq, detail }) => ({ run, seq, verdict: detail.verdict }));
  const records = [settledByPeople(events), receipts, audited].map((rows) => grouped(rows, decision));
  for (const name of new Set(records.flatMap((rows) => [...rows.keys()]))) {
    const counts = records.map((rows) => rows.get(name)?.length ?? 0);
    if (!same(counts, [name.endsWith('(send)') ? 0 : 1, 1, 1]))
      yield `${name} has ${counts.join(', ')} results, receipts and audit rows`;
  }
  for (const resolve of resolves)
    if (records[1].get(decision(resolve))?.[0].request_id !== resolve.requestId)
      yield `the receipt shown for ${decision(resolve)} is not the one kept`;
}

function* brokenChains({ logs, runs, actions }) {
  for (const { id, head_hash } of runs) {
    let hash = FIRST_HASH;
    for (const event of logs.get(id) ?? []) {
      if (sha256('salvor.chain.v1', hash, id, event.seq, event.envelope) !== event.hash) yield `at ${place(event)}`;
      hash = event.hash;
    }
    if (hash !== head_hash) yield `at the head of ${id}`;
  }
  for (const [nth, { position, hash, entry }] of actions.entries())
    if (position !== nth + 1 || sha256(actions[nth - 1]?.hash ?? FIRST_HASH, entry) !== hash)
      yield `at action ${position}`;
}

function* missingAlerts({ events, deliveries, alerts, alertsOwed }) {
  const order = new Map(alerts.map(({ type, data }, nth) => [`${type} ${data.run_id} ${data.seq}`, nth]).reverse());
  const resolved = settledByPeople(events).map(place);
  for (const owed of [...alertsOwed, ...resolved.map((position) => `run.resolved ${position}`)])
    if (!order.has(owed)) yield `${owed} never arrived`;
  for (const position of resolved)
    if (order.get(`run.parked ${position}`) > order.get(`run.resolved ${position}`))
      yield `${position} came out of order`;
  const ids = new Set(alerts.map(({ id }) => id));
  for (const { id, kind } of deliveries) if (!ids.has(id)) yield `the queued ${kind} alert ${id} never arrived`;
}

const ENDINGS = { RunCompleted: 'completed', RunFailed: 'failed', RunAbandoned: 'abandoned' };

/** Whether a held write was closed without being sent: by a person, or for the agent to ask for it again once released. */
function wasNeverSent(intent, result, verdicts) {
  const said = (verdicts.get(place(intent)) ?? []).map(({ verdict }) => verdict);
  const movedOn = same(said, ['send']) && result?.payload.drydock?.retry === true;
  return movedOn || said.includes('same') || said.includes('refuse');
}

function rebuild(log, verdicts) {
  const last = log.at(-1);
  const ofKind = (kind) => log.filter((event) => event.kind === kind);
  const writes = ofKind('ToolCallRequested').filter(({ payload }) => payload.effect !== 'read');
  const unsent = writes.filter((write) => wasNeverSent(write, log[write.seq + 1], verdicts));
  const real = writes.filter((write) => unsent.includes(write) || !log[write.seq + 1]?.payload.deduplicated_from);
  const tokens = (side) => ofKind('ModelCallCompleted').reduce((sum, { payload }) => sum + payload.usage[side], 0);
  const waiting = {
    ModelCallRequested: 'awaiting_model',
    ToolCallRequested: last.payload.effect === 'write' ? 'needs_reconciliation' : 'awaiting_tool',
    SleepStarted: 'sleeping',
  };
  return {
    lengths: [log.length, log.length],
    closed: last.kind in ENDINGS,
    status: ENDINGS[last.kind] ?? waiting[last.kind] ?? 'running',
    open: isIntent(last) ? last.seq : undefined,
    usage: { input_tokens: tokens('input_tokens'), output_tokens: tokens('output_tokens') },
    rows: log.filter((event) => !isResult(event)).length,
    modelCalls: ofKind('ModelCallRequested').length,
    writes: real.length - unsent.length,
    copies: writes.length - real.length,
    lastWrite: real.at(-1)?.seq,
    lastTool: ofKind('ToolCallRequested').at(-1)?.seq,
    byPerson: log.findLast(({ payload }) => payload.settled_by === 'operator')?.seq,
  };
}

function* wrongSummaries({ logs, runs, receipts }) {
  const verdicts = grouped(receipts, place);
  const rows = grouped(runs, ({ id }) => id);
  for (const id of new Set([...rows.keys(), ...logs.keys()])) {
    if (!rows.has(id) || !logs.has(id)) {
      yield `${id} has a row or a log, and not both`;
      continue;
    }
    const [{ state, length, record }] = rows.get(id);
    const { fold, ...counts } = JSON.parse(record).summary;
    const kept = {
      ...counts,
      ...fold,
      lengths: [length, fold.nextSeq],
      closed: state === 'closed',
      open: fold.open?.seq,
    };
    for (const [field, value] of Object.entries(rebuild(logs.get(id), verdicts)))
      if (!same(kept[field], value))
        yield `${field} of ${id} is ${JSON.stringify(kept[field])}, not ${JSON.stringify(value)}`;
  }
}

const RULES = {
  lostEvents,
  doubledPositions,
  doubledWrites,
  unaccountedPayments,
  skippedPayments,
  wrongReceipts,
  brokenChains,
  missingAlerts,
  wrongSummaries,
};

/** The findings under each rule that has any. `evidence` is the tables, the inbox, and all that was kept outside. */
export function check(evidence): Partial<Record<keyof typeof RULES, string[]>> {
  const events = evidence.events.map((row) => ({ ...row, ...JSON.parse(row.envelope).event }));
  const known = { ...evidence, events, at: grouped(events, place), logs: grouped(events, ({ run }) => run) };
  const findings = Object.entries(RULES).map(([name, rule]) => [name, [...rule(known)]]);
  return Object.fromEntries(findings.filter(([, found]) => found.length > 0));
}
