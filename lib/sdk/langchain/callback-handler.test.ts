import { StringOutputParser } from '@langchain/core/output_parsers';
import { ChatPromptTemplate } from '@langchain/core/prompts';
import { RunnableLambda, RunnableParallel, RunnableSequence } from '@langchain/core/runnables';
import { tool } from '@langchain/core/tools';
import { FakeListChatModel } from '@langchain/core/utils/testing';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { analyzeRun, DrydockCallbackHandler } from './callback-handler';
import { capturedValue } from './captured-value';

const step = (runName, work) => RunnableLambda.from(work).withConfig({ runName });
const edges = (report) =>
  report.edges.map(({ consumer, source, grade, evidence }) => `${consumer}>${source} ${grade} ${evidence[0].relation}`);
const passed = (pair) => `${pair} observed callback_output_to_input`;

async function captured(stages, input) {
  const handler = new DrydockCallbackHandler();
  const chain = RunnableSequence.from(stages).withConfig({ runName: 'chain' });
  const result = await chain.invoke(input, { callbacks: [handler] }).catch((error) => error);
  return { result, report: analyzeRun(handler) };
}

it('ranks a payment chain', async () => {
  const schema = z.object({ amount: z.number(), budget: z.number() });
  const { report } = await captured(
    [
      step('fetch_budget', ({ amount }) => ({ amount, budget: 5000 })),
      tool(({ amount, budget }) => amount <= budget, { name: 'approve_payment', description: '', schema }),
      step('record_ledger', (approved) => ({ approved, paid: approved })),
    ],
    { amount: 4200 },
  );
  expect(report).toMatchObject({
    state: 'scored',
    completeness: 'complete',
    adapter: 'langchain_callback_v1',
    coverage: { edges: 2, observed: 2, rho: 1 / 3 },
    figures: { depDepth: 2, maxBlastIndeg: 1, maxAuditOutdeg: 1, toolCalls: 1 },
    keystone: { idx: 1, agent: 'fetch_budget', reach: 2 },
    handoffs: [
      [0, 1],
      [1, 2],
      [2, 3],
    ],
  });
  expect(report.ranking.map(({ agent, score }) => `${agent} ${score.toFixed(3)}`)).toEqual([
    'fetch_budget 0.667',
    'approve_payment 0.333',
    'chain 0.000',
    'record_ledger 0.000',
  ]);
  expect(edges(report)).toEqual([passed('2>1'), passed('3>2')]);
  expect(report.edges[1].resource.resourceId).toMatch(/^sha256:b5bea41b/);
});

it('traces parallel branches into their join', async () => {
  const group = RunnableParallel.from({ a: step('a', (n) => n + 1), b: step('b', (n) => n * 5) });
  const { report } = await captured([step('prepare', (n) => n + 1), group, step('join', ({ a, b }) => a + b)], 1);
  expect(edges(report)).toEqual([passed('2>1'), passed('5>2'), '5>3 observed join', '5>4 observed join']);
});

it('follows a prompt through a model to a parser', async () => {
  const prompt = ChatPromptTemplate.fromMessages([['human', 'Say {word}']]);
  const { report } = await captured([prompt, new FakeListChatModel({ responses: ['hi'] }), new StringOutputParser()], {
    word: 'hi',
  });
  expect(edges(report)).toEqual([passed('2>1'), passed('3>2')]);
});

it('infers an edge from equality alone, and tells a value from LangChain’s wrapper', async () => {
  const inner = async (n, config) =>
    step('second', (m) => ({ output: m })).invoke(await step('first', () => n + 1).invoke(n, config), config);
  const { report } = await captured(
    [step('outer', inner), step('last', ({ output }) => ({ input: output })), step('end', () => 0)],
    1,
  );
  expect(edges(report)).toEqual(['3>2 inferred callback_payload_equality', passed('4>1'), passed('5>4')]);
});

it('keeps a failed step without its message', async () => {
  const { result, report } = await captured(
    [step('a', (n) => n), step('b', () => Promise.reject(new RangeError('secret')))],
    1,
  );
  expect(result).toBeInstanceOf(RangeError);
  expect(report.steps[2]).toMatchObject({ status: 'error', error: { type: 'RangeError' } });
  expect(JSON.stringify(report)).not.toContain('secret');
});

it('lets a run pass values that cannot be captured, and never matches them', async () => {
  const cyclic = {};
  cyclic.self = cyclic;
  const trap = Object.defineProperty({}, 'field', { enumerable: true, get: () => JSON.parse('{') });
  const stages = [cyclic, [trap], 'x'.repeat(300_000), 'done'].map((value, at) => step(`s${at}`, () => value));
  const { result, report } = await captured(stages, 1);
  expect(result).toBe('done');
  expect(report.edges.map(({ grade }) => grade)).toEqual(['declared', 'declared', 'declared']);
});

it('refuses overlapping invocations, and recovers with the next', async () => {
  const handler = new DrydockCallbackHandler();
  const invoke = () =>
    step('slow', () => new Promise((resolve) => setTimeout(resolve, 20, 1))).invoke(1, { callbacks: [handler] });
  await Promise.all([invoke(), invoke()]);
  expect(() => analyzeRun(handler)).toThrow('overlapped');
  await invoke();
  expect(analyzeRun(handler).n).toBe(1);
});

it('normalises what JSON cannot hold', () => {
  const value = [
    Number.NaN,
    new Date(0),
    Buffer.from('a'),
    new Set([2, 1]),
    new Map([
      [2, 'b'],
      [1, 'a'],
    ]),
  ];
  expect(capturedValue(value).text).toBe(
    '[{"__float__":"nan"},"1970-01-01T00:00:00.000Z",{"__bytes_b64__":"YQ=="},[1,2],{"__mapping__":[[1,"a"],[2,"b"]]}]',
  );
});
