import { describe, expect, it } from 'vitest';
import { failureOutput } from '@/lib/domain/log/events';
import { toJson } from '@/lib/json/print';
import { digestOf, eachAtom, leafText } from './atoms';
import { graphOf } from './derive';
import { analyze } from './report';

const entry = (kind, payload, note = {}) => ({ event: toJson({ kind, payload }), note });
const start = (input = null) => entry('RunStarted', { input });
const END = entry('RunCompleted', { output: null });
const tool = (name, input, output?, note?, drydock?) => [
  entry('ToolCallRequested', { tool: name, input, effect: 'write', drydock }, note),
  ...(output === undefined ? [] : [entry('ToolCallCompleted', { output })]),
];
const model = (messages, reply, note?) => [
  entry('ModelCallRequested', { request_body: messages && { messages } }, note),
  entry('ModelCallCompleted', { response: { type: 'ai', data: reply } }),
];
const asks = (name, args, id) => ({ role: 'ai', content: '', tool_calls: [{ name, args, id }] });
const told = (tool_call_id, content) => ({ role: 'tool', tool_call_id, content });
const report = (log, others = {}) => analyze(graphOf('run', { run: log.flat(), ...others }));
const edges = (result) =>
  result.edges.map(({ consumer, source, grade, evidence }) => `${consumer}>${source} ${grade} ${evidence[0].relation}`);
const scores = ({ ranking }) => ranking.toSorted((a, b) => a.idx - b.idx).map(({ score }) => Number(score.toFixed(3)));

const ORDER = { order: 'ord_8f3k2m9q', total: 4217, ok: true };
const REFUND = { order: 'ord_8f3k2m9q', amount: 4217 };
const TALK = [
  { role: 'human', content: 'Refund ana@example.com' },
  asks('lookup', { email: 'ana@example.com' }, 'c1'),
  told('c1', JSON.stringify(ORDER)),
  asks('refund', REFUND, 'c2'),
  told('c2', { ok: true }),
  { role: 'ai', content: 'Done.' },
];
const refundRun = (prompts = true) => {
  const call = (at) => model(prompts ? TALK.slice(0, at) : undefined, TALK[at]);
  const lookup = tool('lookup', { email: 'ana@example.com' }, ORDER);
  return [
    start('Refund ana@example.com'),
    call(1),
    lookup,
    call(3),
    tool('refund', REFUND, { ok: true }),
    call(5),
  ].flat();
};
const UP_TO_REFUND = [
  '1>0 observed requested_by',
  '2>1 observed result_fed_back',
  '3>2 observed requested_by',
  '3>1 observed value_match',
];

describe('an agent’s loop', () => {
  it('links requests, results and the order id', () => {
    const result = report([refundRun(), END]);
    expect(edges(result)).toEqual([...UP_TO_REFUND, '4>3 observed result_fed_back']);
    expect(result).toMatchObject({ completeness: 'complete', coverage: { rho: 0.5 }, topToolCall: { idx: 1 } });
    expect(scores(result)).toEqual([1, 0.75, 0.5, 0.25, 0]);
    expect(result.edges[3].evidence).toMatchObject([{ from: '$.order', to: '$.order', class: 'strong' }]);
    expect(JSON.stringify(result)).not.toContain(ORDER.order);
  });

  it('keeps a pending write', () => {
    const result = report(refundRun().slice(0, 8));
    expect(edges(result)).toEqual(UP_TO_REFUND);
    expect(result).toMatchObject({
      completeness: 'prefix',
      coverage: { rho: 2 / 3 },
      steps: { 3: { status: 'pending' } },
    });
    expect(scores(result)).toEqual([1, 0.667, 0.333, 0]);
  });

  it('never calls a result observed in a prompt that was not recorded', () => {
    const result = report(refundRun(false));
    expect(edges(result)).toEqual([
      UP_TO_REFUND[0],
      '2>1 declared result_fed_back',
      ...UP_TO_REFUND.slice(2),
      '4>3 declared result_fed_back',
    ]);
    expect(result.notes.join()).toMatch(/2 edges were assumed.*3 model calls have no recorded prompt/);
  });

  it.each([
    [[...TALK, { role: 'human', content: 'Thanks' }], ['5>4 observed history']],
    [
      [...TALK.slice(0, 5), { role: 'ai', content: 'Edited.' }, { role: 'human', content: 'Thanks' }],
      ['5>4 declared history'],
    ],
    [[{ role: 'human', content: 'Another matter' }], []],
    [undefined, ['5>4 inferred history']],
  ])('grades a later turn by its prompt (%#)', (messages, expected) => {
    expect(edges(report([refundRun(), model(messages, { content: 'Bye' }, { turn: 2 })])).slice(5)).toEqual(expected);
  });

  it('takes a copy and a retry for the step that they repeat', () => {
    const result = report([
      start(),
      model(TALK.slice(0, 1), TALK[3], { turn: 1 }),
      tool('refund', REFUND, failureOutput('card expired'), { turn: 1, prev: 1 }),
      model(TALK.slice(0, 1), TALK[3], { turn: 1, copyOf: 1 }),
      tool('refund', REFUND, { ok: true }, { turn: 1, prev: 5, retryOf: 3 }),
      model([TALK[0], TALK[3], TALK[4]], TALK[5], { turn: 1, prev: 7 }),
    ]);
    expect(result.steps.map(({ seq, status }) => `${seq} ${status}`)).toEqual(['1 ok', '7 ok', '9 ok']);
    expect(edges(result)).toEqual(['1>0 observed requested_by', '2>1 observed result_fed_back']);
  });

  it('keeps a failed call, without its message and with nothing to match', () => {
    const failure = failureOutput('no card_9x8y7z6w');
    const result = report([
      refundRun().slice(0, 3),
      tool('lookup', { email: 'x' }, failure),
      model([...TALK.slice(0, 2), told('c1', failure)], TALK[5]),
    ]);
    expect(edges(result)).toEqual(['1>0 inferred requested_by', '2>1 declared result_fed_back']);
    expect(result.steps[1]).toMatchObject({ status: 'error', error: { type: 'handler' } });
    expect(JSON.stringify(result)).not.toContain('card_');
  });

  it('reads Anthropic’s blocks and an MCP result', () => {
    const content = [{ type: 'text', text: 'four files' }];
    const reply = { role: 'assistant', content: [{ type: 'tool_use', id: 't1', name: 'ls', input: { dir: '.' } }] };
    const back = { role: 'user', content: [{ type: 'tool_result', tool_use_id: 't1', content: 'four files' }] };
    const log = [
      start(),
      model([TALK[0]], reply),
      tool('ls', { dir: '/' }, { content }, {}, { call_id: 't1' }),
      model([TALK[0], reply, back], TALK[5]),
    ];
    expect(edges(report(log))).toEqual(['1>0 declared requested_by', '2>1 observed result_fed_back']);
  });
});

describe('value flow', () => {
  it('ignores trivial values', () => {
    const result = report([start(), ...['a', 'b', 'c'].map((name) => tool(name, [true, 0, 'ok'], [true, 0, 'ok']))]);
    expect(result).toMatchObject({ state: 'no_score:low_coverage', edges: [] });
  });

  it('follows ids and amounts past echoes', () => {
    const result = report([
      start('cus_51Hx9TqL'),
      tool('a', 'cus_51Hx9TqL', ['cus_51Hx9TqL', 'inv_77ab12cd']),
      tool('b', 'inv_77ab12cd', ['inv_77ab12cd', 4217]),
      tool('c', '4217', null),
      tool('d', ['cus_51Hx9TqL', 'Paid inv_77ab12cd.'], null),
    ]);
    expect(edges(result)).toEqual(['1>0 observed value_match', '2>1 inferred value_match', '3>0 observed value_match']);
    expect(result.coverage).toMatchObject({ rho: 0.5, observedFraction: 2 / 3 });
    expect(scores(result)).toEqual([1, 0.333, 0, 0]);
  });

  it('finds no source for a value that was used before it was returned', () => {
    const id = 'job_4k2j9x1z';
    const enter = (span, input) => entry('NodeEntered', { node: 'n', drydock: { span, input } });
    const exit = (span, output) => entry('NodeExited', { node: 'n', drydock: { span, output } });
    const result = report([start(), enter(1, null), enter(2, id), exit(1, id), exit(2, null), tool('c', id, null)]);
    expect(result).toMatchObject({ n: 3, state: 'no_score:low_coverage', edges: [] });
  });

  it('doubts a value that two steps returned', () => {
    const result = report([
      start(),
      tool('a', 1, 'inv_77ab12cd'),
      tool('b', 2, 'inv_77ab12cd'),
      tool('c', 'inv_77ab12cd'),
    ]);
    expect(result.edges).toMatchObject([{ source: 1, grade: 'inferred', evidence: [{ class: 'ambiguous' }] }]);
  });

  it('keeps huge, crowded, masked and damaged steps, and says what it left out', () => {
    const ids = Array.from({ length: 20 }, (_, at) => `item_${1000 + at}`);
    const hidden = 'The address on file is [masked], as agreed';
    const result = report([
      start(),
      ...ids.map((id) => tool('make', null, id)),
      tool('huge', null, `${'word '.repeat(60_000)} late_12345678`),
      tool('hide', null, hidden),
      { event: undefined, note: {} },
      tool('use', [...ids, 'late_12345678', hidden]),
    ]);
    expect(result.edges.map(({ source }) => source)).toEqual(ids.map((_, at) => at).slice(4));
    for (const note of ['256 KiB', 'latest 16', 'masked', 'could not be read'])
      expect(result.notes.join()).toContain(note);
  });

  it.each([
    ['2027-01-02', undefined],
    ['2027-01-02T10:00:00Z', 'weak'],
    ['240000', 'weak'],
    ['5000', undefined],
    ['2024', undefined],
    ['a@b.co', 'strong'],
    ['https://example.com/a', 'strong'],
    ['ab123', 'weak'],
    ['approved', undefined],
    ['oak dining table', 'weak'],
    ['an oak dining table with six chairs', 'strong'],
  ])('classes %s as %s', (text, expected) => {
    const found = new Map();
    eachAtom(text, (atom, strength) => found.set(atom, strength));
    expect(found.get(text)).toBe(expected);
  });

  it('spells a number one way', () => {
    const spelled = ['4217.0', '4.217e3', '0.050', '-12.5', '0.0'].map((text) => leafText({ type: 'number', text }));
    expect(spelled).toEqual(['4217', '4217', '0.05', '-12.5', '0']);
  });
});

it.each([
  [{ amount: 4200 }, 'c6a6831ac1abd02d15c339d34514c7a2171bdf61f88762075e8af6ddb70764c8'],
  [{ budget: 5000, amount: 4200 }, 'fea2293890d6bcc21718b1805267f1f98007fd3b76db34d57a5f3ebc917e2ed2'],
  [true, 'b5bea41b6c623f7c09f1bf24dcae58ebab3c0cdd90ad966bc43a45b44867e12b'],
  [{ approved: true, paid: true }, '7b0a790cd53361bfe138902e2427b85c047ff70c4489fbc0cf522839b5dad12a'],
])('digests %j', (value, hex) => expect(digestOf(toJson(value))).toBe(`sha256:${hex}`));
