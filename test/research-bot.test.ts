import { execFile } from 'node:child_process';
import { Client, Recorder, runIdForThread } from 'drydock';
import { createApp } from 'drydock/workflow';
import { expect, onTestFinished, test } from 'vitest';
import { researchBot } from '@/examples/research/bot';
import { ScriptedChat } from '@/examples/research/chat-model';
import { offlineSearch, researchApp, scriptedAuthor } from '@/examples/research/research';
import { splitText } from '@/examples/research/split-text';
import { startBotApi } from './bot-api';
import { CLI, endProcess } from './server';
import { useServer } from './use-server';
import { harness } from './workflows';

const server = useServer('postgres');
const { log } = harness(server);
const client = () => new Client({ url: server.url, token: server.token });
const texts = (messages) => messages.map(({ text }) => text);
const runOf = ({ update_id, message }) =>
  runIdForThread(`telegram/42/${message.chat.id}/${message.message_id}/${update_id}`);
let users = 1000;

async function setUp({ model = new ScriptedChat(), search = offlineSearch } = {}) {
  const api = await startBotApi();
  const [analyst, reader, stranger, searches, errors] = [++users, ++users, ++users, [], []];
  const roles = new Map([
    [analyst, 'analyst'],
    [reader, 'reader'],
  ]);
  let bot;
  async function restart() {
    await bot?.stop();
    const options = researchApp((query) => searches.push(query) && search(query), scriptedAuthor);
    const app = createApp({ ...options, client: client() });
    bot = researchBot({ ...api, app, model, roles, onError: (error) => errors.push(error) });
    await new Promise((onStart) => bot.start({ onStart }));
  }
  await restart();
  onTestFinished(() => bot.stop().then(api.close));
  const say = async (user, text) => texts(await api.deliver(api.update(user, text)));
  return { api, analyst, reader, stranger, searches, errors, restart, say };
}

test('an analyst gets the brief as plain text, and a redelivery after a restart searches nothing', async () => {
  const { api, analyst, searches, restart, say } = await setUp();
  const update = api.update(analyst, '<b>*tides');
  const replies = await api.deliver(update);
  expect(replies).toEqual([
    {
      chat_id: analyst,
      text: '# Research brief: <b>*tides\n\n## Overview\nR:<b>*tides overview\n\n## Risks\nR:<b>*tides risks\n\n## Recent Developments\nR:<b>*tides recent developments',
      link_preview_options: { is_disabled: true },
    },
  ]);
  const recorded = await log(runOf(update));

  await restart();
  expect([await api.deliver(update), searches.length, await log(runOf(update))]).toEqual([replies, 3, recorded]);
  await say(analyst, '<b>*tides');
  expect(searches).toHaveLength(6);
});

test('an update whose run a dead bot still holds is answered once the lease lapses', async () => {
  const { api, analyst, errors } = await setUp();
  const update = api.update(analyst, 'tides');
  const body = { token: `dt_${'0'.repeat(32)}`, leaseMs: 1000 };
  const head = JSON.stringify({ agent_def_hash: 'dead', input: null });
  expect((await server.request('POST', `/api/runs/${runOf(update)}/lease`, { body: { ...body, head } })).status).toBe(
    200,
  );
  await expect(Recorder.open(client(), runOf(update))).rejects.toMatchObject({ code: 'lease_held' });
  expect([texts(await api.deliver(update)), errors]).toEqual([[expect.stringMatching(/^# Research brief/)], []]);
});

test('a reader is not offered the workflows, and the run says so', async () => {
  const { api, reader, searches } = await setUp();
  const update = api.update(reader, 'tides');
  expect(texts(await api.deliver(update))).toEqual(['Your role allows a search, but not a brief.\n\nR:tides']);
  const [head, asked] = await log(runOf(update));
  expect([searches, head.drydock.role, asked.drydock.withheld]).toEqual([
    ['tides'],
    'reader',
    ['workflow_research', 'workflow_research_auto'],
  ]);
});

test('a model that calls the workflow for a reader anyway is denied, on the record', async () => {
  const model = Object.assign(new ScriptedChat(), { bindTools: () => new ScriptedChat(['workflow_research']) });
  const { api, reader, searches } = await setUp({ model });
  const update = api.update(reader, 'tides');
  expect([texts(await api.deliver(update)), searches]).toEqual([
    ['Error: The role "reader" may not use the workflow "research".'],
    [],
  ]);
  expect(await log(runOf(update))).toContainEqual(
    expect.objectContaining({ tool: 'permission_denied', input: { role: 'reader', tool: 'workflow_research' } }),
  );
});

test('a user with no role is refused, and no run is made', async () => {
  const { api, stranger, searches } = await setUp();
  const update = api.update(stranger, 'tides');
  expect([texts(await api.deliver(update)), searches]).toEqual([[expect.stringContaining(`add user ${stranger}`)], []]);
  expect((await server.request('GET', `/v1/runs/${runOf(update)}`)).status).toBe(404);
});

test('a long brief arrives whole, in parts', async () => {
  const { analyst, say } = await setUp({ search: () => `x${'🌊'.repeat(3000)}` });
  const parts = await say(analyst, 'tides');
  expect([parts.every((part) => part.isWellFormed()), parts.join('').match(/🌊/gu).length]).toEqual([true, 9000]);
  expect([4096, 4097].map((length) => splitText('x'.repeat(length)).length)).toEqual([1, 2]);
});

test('neither a failing model nor a user who has blocked the bot stops it', async () => {
  const model = Object.assign(new ScriptedChat(), {
    bindTools: () => Object.assign(new ScriptedChat(), { _generate: () => Promise.reject(new Error('overloaded')) }),
  });
  const { api, analyst, stranger, errors, say } = await setUp({ model });
  api.blocked.add(stranger);
  expect([await say(stranger, 'tides'), await say(analyst, 'tides')]).toEqual([
    [],
    ['I could not finish that. Please try again later.'],
  ]);
  expect(errors.map(String)).toEqual([expect.stringContaining('403'), expect.stringContaining('overloaded')]);
});

test('the built example serves the bot, and refuses a role that the app does not have', async () => {
  const api = await startBotApi();
  const launch = (TELEGRAM_ROLES, onExit) => {
    const drydock = { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token };
    const env = { ...drydock, TELEGRAM_BOT_TOKEN: api.token, TELEGRAM_API_ROOT: api.apiRoot, TELEGRAM_ROLES };
    return execFile(process.execPath, [CLI.replace(/cli\.js$/, 'example-research.js'), '--telegram'], { env }, onExit);
  };
  const child = launch('7=analyst, 8=reader');
  onTestFinished(() => endProcess(child, 'SIGKILL').then(api.close));
  expect(await new Promise((resolve) => launch('7=admin', resolve))).toMatchObject({
    code: 2,
    message: expect.stringContaining('It has "7=admin"'),
  });
  expect(texts(await api.deliver(api.update(7, 'tides')))).toEqual([expect.stringMatching(/^# Research brief: tides/)]);
});
