/** A deploy that changes what a half-done run means blocks it, and one that does not leaves it alone. */
import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { Client } from '@/lib/sdk/client';
import { caseOf } from '@/test/payments';
import { startProxy } from '@/test/proxy';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { defineLoop, defineTool, defineWorkflow } from './index';

const MASKING_TOOL = `name = "mail"
effect = "write"
trust_completion = true
input_schema = {}
output_schema = {}
[console]
mask = ["email"]
`;
const server = useServer('postgres', { tools: { 'mail.toml': MASKING_TOOL } });
const { appOf, get, log, children } = harness(server);
const YES = z.object({ go: z.boolean() });
const never = () => new Promise(() => {});

/** One run, which each release of its code is given in turn. */
function newRun(limits = {}, onRepeat?) {
  const id = randomUUID();
  const paid = [];
  const tools = [
    defineTool({ name: 'send', onRepeat, run: (to) => paid.push(to) && `sent to ${to}` }),
    defineTool({ name: 'mail', run: ({ email }) => paid.push(email) && { email } }),
    defineTool({ name: 'rate', effect: 'read', run: () => 2 }),
  ];
  function under(code, options = {}) {
    const definition = code.tasks
      ? defineLoop({ name: 'job', ...code })
      : defineWorkflow({ name: 'job', ...limits, run: code });
    return appOf({ tools, workflows: [definition], ...options }).run(definition, null, { id });
  }
  async function expectBlockedBy(code) {
    const before = [...paid];
    await expect(under(code)).rejects.toMatchObject({ code: 'divergence' });
    const { state, mismatch } = await get(`/api/runs/${id}`);
    expect([state, paid]).toEqual(['blocked', before]);
    return mismatch.message;
  }
  return { id, paid, under, expectBlockedBy };
}

async function answer(id) {
  const { length } = await get(`/api/runs/${id}`);
  expect((await caseOf(server, id, length - 1).act('answer', { input: '{"go":true}' })).status).toBe(200);
}

/** Code that stops for an answer after `first`, and then pays. */
const thenAsks = (first) => async (context) => {
  const result = await first(context);
  await context.ask('Go on?', YES);
  await context.tool('send', 'last');
  return result;
};
const each = (items, branch, options?) => (context) =>
  context.parallel(
    items.map((item) => (inner) => branch(inner, item)),
    options,
  );
const send = (context, to) => context.tool('send', to);
const child = defineWorkflow({ name: 'child', input: z.string(), run: send });
const loopOver = (input, channel) => ({
  start: 'a',
  input: z.any().transform(() => input),
  channel,
  tasks: { a: { next: ['b'], run: send }, b: { run: thenAsks(() => 1) } },
});

describe('a run blocks, and goes on once the code is put back, when a deploy changes', () => {
  const CHANGES = {
    'the order of a fan-out': (list) => thenAsks(each(list, send)),
    'only a branch’s second step': (list) =>
      thenAsks(each(list, async (branch, to) => [await branch.tool('rate', 1), await send(branch, to)].length)),
    'only what a branch gives': (list) => thenAsks(each(list, (_branch, item) => item)),
    'only what a branch adds to the channel': (list) =>
      thenAsks(each(list, ({ channel }, item) => void channel.append('seen', item))),
    'which branch has nothing to do': (list) =>
      thenAsks(each(list, async (branch, to) => void (to === 'a' && (await send(branch, to))))),
    'a fan-out inside a branch': (list) => thenAsks((context) => context.parallel([each(list, send)])),
    'a masked field in a branch': (list) =>
      thenAsks(each(list, async (branch, to) => void (await branch.tool('mail', { email: `${to}@example.com` })))),
    'a child workflow’s input': ([to]) => thenAsks((context) => context.workflow(child, to)),
    'a question’s text':
      ([to]) =>
      async (context) => [await context.ask(`Pay ${to}?`, YES), await send(context, to)],
    'a question’s schema':
      ([to]) =>
      async (context) => [
        await context.ask('Pay?', YES.extend({ to: z.literal(to).optional() })),
        await send(context, to),
      ],
    'the data that a task is entered with': ([to]) => loopOver(to, {}),
    'the channel that a loop begins with': (list) => loopOver('a', { list }),
  };

  test.each(Object.entries(CHANGES))('%s', async (_what, release) => {
    const { id, paid, under, expectBlockedBy } = newRun();
    expect((await under(release(['b', 'a']))).status).toBe('waiting');
    await answer(id);
    await expectBlockedBy(release(['a', 'b']));
    expect((await under(release(['b', 'a']))).status).toBe('completed');
    expect(paid).toEqual([...new Set(paid)]);
  });

  test.each([
    ['asleep', (branch) => branch.sleep(1e7)],
    ['waiting for an answer', (branch) => branch.ask('Well?', YES)],
  ])('a branch that is %s, before its sibling goes on', async (_how, wait) => {
    const { id, paid, under, expectBlockedBy } = newRun();
    const release = (first) => (context) =>
      context.parallel([
        async (branch) => [await send(branch, first), await wait(branch)],
        async (branch) => [await branch.ask('Go on?', YES), await send(branch, 'second')],
      ]);
    await under(release('a'));
    const branches = await children(id);
    await answer(branches[1]);
    expect(await expectBlockedBy(release('b'))).toBe(
      'Branch 1 at seq 1 has changed. The run recorded a call to send at seq 1, and is now asked for one that differs.',
    );
    expect([(await under(release('a'))).status, paid]).toEqual(['waiting', ['a', 'second']]);
    expect((await get(`/api/runs/${branches[0]}`)).attempts).toBe(1);
  });
});

describe('unchanged code goes on past', () => {
  async function expectToGoOn({ id, paid, under }, code, between = async () => {}) {
    expect((await under(code)).status).toBe('waiting');
    await between();
    await answer(id);
    const outcome = await under(code);
    expect([outcome.status, paid]).toEqual(['completed', [...new Set(paid)]]);
    return outcome.output;
  }

  test('branches that failed, misused their parent’s context, or said something', async () => {
    const run = newRun();
    const said = [];
    const code = thenAsks((context) =>
      context.parallel(
        [
          () => Promise.reject(new RangeError(randomUUID())),
          () => context.now(),
          async (branch) => [await branch.random(), branch.log('hello')],
        ],
        { returnExceptions: true },
      ),
    );
    const onProgress = ({ text }) => said.push(text);
    await expectToGoOn({ ...run, under: (same) => run.under(same, { onProgress }) }, code);
    expect(said).toEqual(['hello']);
  });

  test('an erased branch', async () => {
    const run = newRun();
    await expectToGoOn(run, thenAsks(each(['a', 'b'], send)), async () => {
      const path = `/api/runs/${(await children(run.id))[0]}/erase`;
      await server.request('POST', path, { body: { reason: 'Asked' } });
    });
  });

  test('an abandoned branch', async () => {
    const run = newRun();
    const napping = async (branch, to) => [await send(branch, to), await branch.sleep(1e7)];
    const code = thenAsks(each(['a'], napping, { returnExceptions: true }));
    await run.under(code);
    await server.request('POST', `/v1/runs/${(await children(run.id))[0]}/abandon`, { body: {} });
    expect((await expectToGoOn(run, code))[0]).toMatchObject({ name: 'WorkflowCanceled' });
  });

  test.each([
    ['timed out', { timeoutMs: 1500 }, never],
    ['caught the end of its steps', { maxSteps: 3 }, (branch) => each([1, 2, 3], send)(branch).catch(() => 'caught')],
  ])('a branch that %s', async (_how, limits, end) => {
    const { id, paid, under } = newRun(limits);
    const code = (context) =>
      context.parallel([
        async (branch) => [await send(branch, 'a'), await end(branch)],
        (branch) => branch.ask('Well?', YES),
      ]);
    expect((await under(code)).status).toBe('waiting');
    await answer((await children(id))[1]);
    await under(code);
    expect([(await get(`/api/runs/${id}`)).state, paid]).toEqual(['closed', ['a']]);
  });

  test('a fork’s inherited and replaced branches', async () => {
    const { id, paid, under } = newRun({ maxConcurrency: 1 });
    const code = each(['a', 'b', 'c'], send);
    await under(code);
    const seq = (await log(id)).findIndex(({ kind, index }) => kind === 'MapIterationJoined' && index === 1);
    const acknowledged = (await get(`/api/runs/${id}/cases/${seq}/fork`)).writes.map((write) => write.id);
    const { run } = (await caseOf(server, id, seq).act('fork', { result: '"replaced"', acknowledged })).json;
    const resume = (body) =>
      appOf({
        tools: [defineTool({ name: 'send', run: (to) => paid.push(to) && 'again' })],
        workflows: [defineWorkflow({ name: 'job', run: body })],
      }).resume(run);
    await expect(resume(each(['c', 'b', 'a'], send))).rejects.toMatchObject({ code: 'divergence' });
    expect((await resume(code)).output).toEqual(['sent to a', 'replaced', 'again']);
  });

  test('a branch whose log does not say that its result can be had again', async () => {
    const run = newRun();
    class EarlierClient extends Client {
      send(path, request = {}) {
        return super.send(path, { ...request, body: request.body?.replace(',"repeatable":true', '') });
      }
    }
    const client = new EarlierClient({ url: server.url, token: server.token });
    const code = thenAsks(each(['a'], async (branch, to) => [await send(branch, to), randomUUID()]));
    await expectToGoOn({ ...run, under: (same) => run.under(same, { client }) }, code);
  });
});

test('a first execution reads no branch’s log, and a resume opens no finished branch', async () => {
  const { id, under } = newRun();
  const paths = [];
  const proxy = await startProxy(server.url, { before: (path) => void paths.push(path) });
  const client = new Client({ url: proxy.url, token: server.token });
  const code = thenAsks(each(['a', 'b', 'c'], send));
  const count = (route) => paths.filter((path) => path.endsWith(route)).length;
  await under(code, { client });
  expect([count('/log'), count('/lease')]).toEqual([0, 4]);
  await answer(id);
  await under(code, { client });
  expect([count('/log'), count('/lease')]).toEqual([3, 5]);
  proxy.close();
});

describe('a fan-out with more branches than steps left', () => {
  test('is refused before any starts, whatever the body catches', async () => {
    const { id, paid, under } = newRun({ maxSteps: 3 });
    const { error } = await under(async (context) => {
      await send(context, 'first');
      return each(['a', 'b', 'c'], send)(context).catch(() => 'caught');
    });
    expect(error).toMatchObject({ name: 'WorkflowBudgetExceeded', message: expect.stringContaining('3 branches') });
    expect([paid, await children(id)]).toEqual([['first'], []]);
    expect((await newRun({ maxSteps: 3 }).under(each(['a', 'b', 'c'], send))).status).toBe('completed');
  });

  test('goes on if an earlier attempt began it', async () => {
    const { id, under } = newRun();
    const code = each(['a', 'b', 'c'], (branch, item) => item === 'a' && branch.ask('Well?', YES));
    await under(code);
    await answer((await children(id))[0]);
    expect((await under(code, { maxSteps: 2 })).status).toBe('completed');
  });
});

describe('a patch', () => {
  const release = (change) => async (context) => {
    await change(context);
    await context.parallel([async (branch) => [await change(branch), await send(branch, 'branch')].length]);
    await context.ask('Go on?', YES);
    await change(context);
  };
  const before = release((context) => send(context, 'old'));
  const patched = release(async (context) => send(context, (await context.patched('new-way')) ? 'new' : 'old'));
  const deprecated = release(async (context) => [await context.deprecatePatch('new-way'), await send(context, 'new')]);
  const after = release((context) => send(context, 'new'));

  test.each([
    ['keeps the old code for what a run has passed', before, patched, ['old', 'old', 'branch', 'new']],
    ['gives a new run the new code', patched, patched, ['new', 'new', 'branch', 'new']],
    ['can be deprecated', patched, deprecated, ['new', 'new', 'branch', 'new']],
    ['can then be removed', deprecated, after, ['new', 'new', 'branch', 'new']],
  ])('%s', async (_what, first, second, sent) => {
    const { id, paid, under } = newRun({}, 'allow');
    await under(first);
    await answer(id);
    expect([(await under(second)).status, paid]).toEqual(['completed', sent]);
  });

  test.each([
    ['deprecated while a run needs the old code', before, deprecated],
    ['removed while a run has its mark', patched, after],
  ])('blocks a run if it is %s', async (_how, first, second) => {
    const { id, under, expectBlockedBy } = newRun({}, 'allow');
    await under(first);
    await answer(id);
    await expectBlockedBy(second);
  });
});
