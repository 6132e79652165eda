import { expect, test } from 'vitest';
import { offlineSearch, researchApp, scriptedAuthor } from '@/examples/research/research';
import { useServer } from '@/test/use-server';
import { harness } from '@/test/workflows';
import { Chat, Scripted } from './chat.fixture';

const server = useServer('postgres');
const { appOf } = harness(server);
let searches = 0;
const base = researchApp((query) => ++searches && offlineSearch(query), scriptedAuthor);
const subagents = {
  writer: { effect: 'read', agent: { invoke: async () => ({ messages: [{ type: 'ai', text: 'written' }] }) } },
};

/** Its model remembers what it was offered, and calls whatever it is told to. */
function chatAs(role, options = {}, args = { topic: 'x' }) {
  const chat = new Chat(server, {
    args,
    options: { app: appOf({ ...base, subagents, ...options }), interpreter: options.interpreter },
  });
  const model = Object.assign(new Scripted(chat), {
    bindTools(tools) {
      chat.offered = tools.map(({ name }) => name);
      return Object.assign(new Scripted(chat), { offered: ['workflow_research', 'task', 'eval'] });
    },
  });
  chat.agentOptions = { model, tools: [] };
  return Object.defineProperty(chat, 'config', { value: { configurable: { thread_id: chat.thread, role } } });
}

test.each([
  ['analyst', {}, ['web_search', 'workflow_research', 'workflow_research_auto']],
  [undefined, {}, ['web_search', 'workflow_research', 'workflow_research_auto']],
  ['all_tools', { roles: { all_tools: { tools: ['*'] } } }, ['web_search']],
  ['viewer', {}, []],
  ['constructor', {}, []],
  ['anyone', { roles: {} }, ['web_search', 'workflow_research', 'workflow_research_auto', 'task']],
  ['analyst', { workflows: [] }, ['web_search']],
])('the role %s with %j is offered %j', async (role, options, offered) => {
  const chat = chatAs(role, options);
  await chat.ask('hello');
  expect(chat.offered).toEqual(offered);
});

test('a workflow is a tool that is listed in the prompt, runs once, and never throws', async () => {
  const chat = chatAs('analyst');
  searches = 0;
  expect([await chat.ask('workflow_research'), await chat.ask('workflow_research')]).toEqual(
    Array(2).fill(expect.stringContaining('# Research brief: x')),
  );
  expect([searches, chat.seen[0].text]).toEqual([3, expect.stringContaining('- workflow_research: Search several')]);
  expect(await chatAs('analyst', {}, { topic: 5 }).ask('workflow_research')).toMatch(
    /^after Error: workflow 'research' failed: .*\$\.topic/,
  );
});

test('a call that was not offered is denied and recorded', async () => {
  const chat = chatAs('reader');
  searches = 0;
  expect([await chat.ask('workflow_research'), searches]).toEqual([
    'after Error: The role "reader" may not use the workflow "research".',
    0,
  ]);
  const [head, asked, , denial] = await chat.log();
  expect([head.drydock.role, asked.drydock.withheld, denial]).toMatchObject([
    'reader',
    ['workflow_research', 'workflow_research_auto', 'task'],
    { tool: 'permission_denied' },
  ]);

  const task = { subagent_type: 'writer', prompt: 'Write' };
  expect(await chatAs('analyst', {}, task).ask('task')).toMatch('may not use the subagent "writer"');
  expect(await chatAs('editor', { roles: { editor: { subagents: ['writer'] } } }, task).ask('task')).toBe(
    'after written',
  );
});

test('a script sees only what its role may use', async () => {
  const roles = { scripter: { tools: ['eval'], workflows: ['research'] } };
  expect(
    await chatAs('scripter', { roles, interpreter: true }, { code: 'Object.keys(tools).join()' }).ask('eval'),
  ).toBe('after workflowResearch,output,phase,log,llm');
});
