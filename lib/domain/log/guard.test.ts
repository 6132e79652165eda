import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printJson, toJson } from '@/lib/json/print';
import { parseEnvelope } from './envelope';
import { describePending, describeStatus, EMPTY_FOLD, fold } from './fold';
import { violation } from './guard';

const RUN = '00000000-0000-4000-8000-000000000001';
const usage = { input_tokens: 4_294_967_295, output_tokens: 2 };
const tool = (effect) => (seq) => [
  'ToolCallRequested',
  { seq, tool: 'pay', input: { n: 1 }, effect, idempotency_key: null },
];

const EVENTS = {
  start: () => ['RunStarted', { agent_def_hash: 'a', input: null }],
  ask: (seq) => ['ModelCallRequested', { seq, request_hash: 'h' }],
  reply: (seq) => ['ModelCallCompleted', { seq: Math.max(seq - 1, 0), response: 'hi', usage }],
  read: tool('read'),
  write: tool('write'),
  result: (seq) => ['ToolCallCompleted', { seq: Math.max(seq - 1, 0), output: null }],
  stray: (seq) => ['ToolCallCompleted', { seq: seq + 5, output: null }],
  now: () => ['NowObserved', { now: '2026-01-01T09:00:00.500+09:00' }],
  suspend: () => ['Suspended', { reason: 'why', input_schema: {} }],
  resume: () => ['Resumed', { input: 1 }],
  sleep: () => ['SleepStarted', { wake_at: '2026-01-01T09:00:00.25+09:00' }],
  overspend: () => ['BudgetExceeded', { budget: { kind: 'steps', limit: 20 }, observed: 20.5 }],
  future: () => ['SomethingNew', { a: 1 }],
  finish: () => ['RunCompleted', { output: 1 }],
  abandon: () => ['RunAbandoned', { reason: 'no', caller: 'someone' }],
};

function envelope(name, seq) {
  const [kind, payload] = EVENTS[name](seq);
  return parseEnvelope(
    toJson({ run_id: RUN, seq, schema_version: 1, recorded_at: '2026-01-01T00:00:00Z', event: { kind, payload } }).text,
  );
}

function after(...names) {
  const log = names.map(envelope);
  const state = log.reduce(fold, EMPTY_FOLD);
  const status = describeStatus(state.status, log[state.statusSeq]?.event, Date.parse('2026-01-01T00:00:03Z'));
  return { state, status: printJson(status), pending: describePending(state.open && log[state.open.seq].event) };
}

test.each([
  [[], '{"state":"not_started"}'],
  [['start', 'ask'], '{"state":"awaiting_model"}'],
  [['start', 'read'], '{"state":"awaiting_tool"}'],
  [['start', 'write'], '{"state":"needs_reconciliation"}'],
  [['start', 'write', 'result', 'future'], '{"state":"running"}'],
  [['start', 'suspend', 'now'], '{"state":"suspended","reason":"why","input_schema":{}}'],
  [['start', 'overspend'], '{"state":"budget_exceeded","budget":{"kind":"steps","limit":20.0},"observed":20.5}'],
  [['start', 'sleep'], '{"state":"sleeping","wake_at":"2026-01-01T00:00:00.25Z","overdue":true,"overdue_seconds":2}'],
  [['start', 'write', 'abandon'], '{"state":"abandoned","reason":"no"}'],
])('after %j the status is %s', (names, status) => expect(after(...names).status).toBe(status));

test('abandoning keeps the pending call', () => {
  expect(after('start', 'write', 'abandon').pending).toMatchObject({ kind: 'tool', seq: 1, idempotency_key: null });
});

test('the guard checks version, position and run', () => {
  const { state } = after('start');
  const next = envelope('ask', 1);
  expect(violation(RUN, state, next)).toBeUndefined();
  expect(violation(RUN, state, { ...next, schema_version: 2 })).toMatch('schema_version');
  expect(violation(RUN, state, envelope('ask', 2))).toMatch('not the next position');
  expect(violation(RUN.replace(/1$/, '2'), state, next)).toMatch('run_id');
  expect(violation(RUN, state, { ...envelope('ask', 3), seq: 1 })).toMatch('names seq 3');
});

test('the guard admits exactly the prefixes of well-formed logs, and the fold follows them', () => {
  const other = '(now|suspend|resume|sleep|overspend|future) ';
  const wellFormed = new RegExp(
    `^start (${other}|ask reply |(read|write) result )*(finish |((ask|read|write) )?(abandon )?)$`,
  );
  const holds = fc.property(
    fc.array(fc.constantFrom(...Object.keys(EVENTS)), { minLength: 30, maxLength: 80 }),
    (offered) => {
      const log = [];
      let state = EMPTY_FOLD;
      for (const name of offered) {
        const candidate = envelope(name, log.length);
        const admitted = violation(RUN, state, candidate) === undefined;
        expect(admitted, `${log} + ${name}`).toBe(wellFormed.test(`${[...log, name].join(' ')} `));
        if (!admitted) continue;
        log.push(name);
        state = fold(state, candidate);
        const lastCall = log.findLastIndex((one) => /ask|read|write/.test(one));
        expect(state.open?.seq).toBe(
          lastCall >= 0 && !/reply|result/.test(log[lastCall + 1] ?? '') ? lastCall : undefined,
        );
        expect(state.nextSeq).toBe(log.length);
        expect(state.usage.input_tokens).toBe(log.filter((one) => one === 'reply').length * usage.input_tokens);
      }
    },
  );
  fc.assert(holds, { seed: 5, numRuns: 300 });
});
