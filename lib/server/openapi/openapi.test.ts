import { randomUUID } from 'node:crypto';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020';
import addFormats from 'ajv-formats';
import { describe, expect, test, vi } from 'vitest';
import { PERMISSIONS, ROUTES } from '@/lib/server/routes.fixture';
import { LIVED_IN, liveIn, SOON } from '@/test/lived-in-store';
import { caseOf, drive, paid, park } from '@/test/payments';
import { startProvider } from '@/test/provider';
import { PASSWORD, runCli, sessionOf } from '@/test/server';
import { useServer } from '@/test/use-server';
import { dieWith } from '@/test/workflows';
import { openApiDocument } from './document';

const provider = await startProvider();
const document = JSON.parse(openApiDocument('/'));
const operations = Object.entries(document.paths).flatMap(([template, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({
    route: `${method.toUpperCase()} ${template.replace(/\{(\w+)\}/g, ':$1')}`,
    pattern: new RegExp(`^${method} ${template.replace(/\{\w+\}/g, '[^/]+')}$`, 'i'),
    ...operation,
  })),
);

test('the document is valid OpenAPI 3.1, and each reference leads somewhere', async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
});

test('it has every route of the server, with the permission that the server asks for', () => {
  const documented = Object.fromEntries(operations.map((operation) => [operation.route, operation['x-permission']]));
  expect(documented).toStrictEqual(Object.fromEntries(ROUTES.map((route) => [route, PERMISSIONS.get(route)])));
});

/** With `closed`, a field that the document does not mention is a fault too. */
function checker(closed) {
  const close = (_key, node) =>
    closed && node?.type === 'object' && node.properties ? { additionalProperties: false, ...node } : node;
  const ajv = addFormats(new Ajv2020({ strict: false, allErrors: true }));
  ajv.addSchema({ components: JSON.parse(JSON.stringify(document.components), close) }, 'document');
  return ({ $ref }, text) => {
    const validate = ajv.getSchema(`document${$ref}`);
    return validate(JSON.parse(text))
      ? []
      : validate.errors.map(
          ({ instancePath, message, params }) => `${instancePath} ${message} ${JSON.stringify(params)}`,
        );
  };
}
const [checkRequest, checkAnswer] = [checker(false), checker(true)];

async function faultsOf(operation, url: URL, init, response: Response) {
  const listed = operation.responses[response.status];
  if (!listed && response.status < 400) return [`status ${response.status}`];
  const { content } = listed ?? document.components.responses.Refusal;
  const type = response.headers.get('content-type')?.split(';')[0];
  if (content ? !content[type] : type) return [`type ${type}`];
  const schema = content?.[type].schema;
  const text = schema ? await response.clone().text() : '';
  const faults = (type === 'application/x-ndjson' ? text.split('\n') : [text])
    .filter(Boolean)
    .flatMap((line) => checkAnswer(schema, line));
  if (!listed) return faults;
  const body = operation.requestBody?.content['application/json']?.schema;
  if (body && init.body) faults.push(...checkRequest(body, init.body));
  const given = new Set([...url.searchParams.keys(), ...new Headers(init.headers).keys()]);
  const known = operation.parameters.filter((parameter) => parameter.in !== 'path');
  for (const { name, required } of known)
    if (required && !given.has(name.toLowerCase())) faults.push(`${name} is not needed`);
  for (const name of url.searchParams.keys())
    if (!known.some((parameter) => parameter.name === name)) faults.push(`${name} is not listed`);
  return faults;
}

describe('a running server', () => {
  const server = useServer('embedded', {
    tools: { ...LIVED_IN.tools, 'pay.toml': LIVED_IN.tools['pay.toml'] + provider.lookup() },
  });

  test('serves the document that the command prints', async () => {
    const { json } = await server.request('GET', '/api/openapi.json');
    expect(json).toEqual(document);
    expect({ ...JSON.parse((await runCli(['openapi'])).stdout), servers: json.servers }).toEqual(document);
  });

  const send = (method) => (path, body?, as?) => server.request(method, path, { body, ...as }).then(({ json }) => json);
  const [get, post, patch, remove] = ['GET', 'POST', 'PATCH', 'DELETE'].map(send);

  async function readEverything({ runs, batch }) {
    const query = {
      '/api/run-id': 'given=two-turns',
      '/api/runs': 'q=marmalade',
      '/api/erasure': 'days=0',
      '/api/decisions': 'kind=approval',
      '/api/write-tool': 'name=pay',
      '/api/batches/:id/runs': 'outcome=ready',
      '/api/runs/:id/compare': 'left=attempt-1&right=attempt-2',
      '/api/runs/:id/diff': 'left=1&right=5',
      '/api/runs/:id/find': 'q=marmalade',
    };
    const paths = ROUTES.flatMap((route) => /^GET (?!\/api\/live|.*:source)(.*)/.exec(route)?.[1] ?? []);
    for (const path of paths) {
      const ids = path.includes('/batches/') ? [batch] : Object.values(runs);
      const filled = ids.flatMap((id) => [1, 2, 3, 5, 7].map((seq) => path.replace(':id', id).replace(':seq', seq)));
      await Promise.all([...new Set(filled)].map((each) => get(`${each}?${query[path] ?? ''}`)));
    }
    for (const id of Object.values(runs)) {
      for (const { consumer, source } of (await get(`/api/graphs/${id}`)).edges)
        await get(`/api/graphs/${id}/edges/${consumer}/${source}`);
    }
    await get('/v1/runs?limit=2');
    await (
      await fetch(`${server.url}/api/live`, { headers: { authorization: `Bearer ${server.token}` } })
    ).body.cancel();
  }

  async function actOnRuns({ runs, batch }) {
    const proposed = caseOf(server, runs.proposed, 3);
    const { proposal } = await proposed.view();
    await proposed.act('check', { output: proposal.output.text });
    await proposed.act('reject', { proposalId: proposal.id, reason: 'Look again' });
    const second = (await proposed.confirm(JSON.parse(proposal.output.text))).json.proposal;
    await caseOf(server, runs.proposed, 3, await server.createUser('operator')).act('approve', {
      proposalId: second.id,
    });
    const parked = caseOf(server, runs.parked, 3);
    await parked.act('notes', { kind: 'cannot_tell', text: 'No record' });
    await parked.act('reviewed', { text: 'Seen', seenAt: Date.now() + 1000 });
    await post(`/api/runs/${runs.parked}/reveal`, { reason: 'To check' });
    await post(`/api/runs/${runs.parked}/abandon`, { expectedHead: (await parked.view()).headHash });
    await post(`/api/runs/${runs.branched}/finish`, {
      expectedHead: (await get(`/api/runs/${runs.branched}`)).headHash,
    });
    await post(`/api/batches/${batch}/confirm`, {
      reason: 'Stale',
      count: (await get(`/api/batches/${batch}`)).counts.ready,
    });
    await expect.poll(async () => (await get(`/api/batches/${batch}`)).status, SOON).toBe('done');
    await post(`/api/batches/${batch}/retry`);

    const other = await park(server);
    await other.resolve(paid(other.input));
    const run = await drive(server, { thread: false });
    await run.begin('pay_large', other.input);
    await run.post('heartbeat');
    await run.post('resolve', { output: paid(other.input) });
    await run.append('Suspended', { reason: 'Sure?', input_schema: {} });
    await caseOf(server, run.id, 3).act('answer', { input: '{}' });
    const token = `dt_${'0'.repeat(32)}`;
    await fetch(`${server.url}/api/runs/${runs.fork}/lease`, {
      method: 'POST',
      body: JSON.stringify({ token }),
      headers: { authorization: `Bearer ${server.token}` },
    });
    await post(`/api/runs/${runs.fork}/replayed`, { before: 1 }, { headers: { 'x-drive-token': token } });
    const headers = { authorization: `Bearer ${server.token}`, 'x-drive-token': token };
    await fetch(`${server.url}/api/runs/${runs.fork}/log-page`, { headers });
    for (const [path, end] of Object.entries({ steps: '', 'step-stream': '\n\n' })) {
      await fetch(`${server.url}/api/${path}`, {
        method: 'POST',
        body: `${runs.fork} ${token} replayed {"before":1}${end}`,
        headers: { ...headers, 'content-type': 'text/plain' },
      });
    }
    await post(`/api/runs/${runs.fork}/release`, { answered: false }, { headers: { 'x-drive-token': token } });
    const asked = await park(server, undefined, 'pay_cash');
    const [{ run: due, seq, round }] = await post('/api/due-lookups', { tools: ['pay_cash'] });
    await post(`/api/runs/${due}/lookups/${seq}`, { round, tookMs: 1, pending: true });
    await caseOf(server, asked.id, 3).act('ask');
    await post('/api/decisions', {
      decisions: [{ runId: asked.id, seq: 3, expectedHead: '', seen: '', requestId: randomUUID(), verdict: 'send' }],
    });
    await post('/api/test-lookup', { tool: 'pay' });
    const poison = randomUUID();
    while ((await dieWith(server, poison)) !== 'set_aside');
    await post(`/api/runs/${poison}/cases/0/retry`, {});
    await post('/api/due-runs', { programs: ['workflow:payroll'] });
  }

  async function administer({ runs }) {
    const user = await server.createUser('support');
    const { url } = await post('/api/reset-links', { email: user.email });
    await get(`/api/sign-in/link?secret=${url.split('/').pop()}`);
    await post('/api/me/password', { current: PASSWORD, password: PASSWORD }, user);
    const signedIn = await server.request('POST', '/api/sign-in', {
      body: { email: user.email, password: PASSWORD },
      token: null,
    });
    await post('/api/sign-out', undefined, sessionOf(signedIn));
    await patch(`/api/people/${user.id}`, { role: 'auditor' });
    await remove(`/api/people/${user.id}/sessions`);
    await remove(`/api/invitations/${(await get('/api/people')).invitations[0].id}`);
    const [{ id }] = (await get('/api/alerts')).endpoints;
    await post(`/api/alerts/endpoints/${id}/test`);
    await remove(`/api/alerts/endpoints/${id}`);
    await get(`/api/audit/register?population=${(await post('/api/audit/populations', {})).id}&seed=1`);
    await post('/api/audit/verify');
    await get('/api/audit/integrity');
    const copy = randomUUID();
    const history = JSON.stringify(
      [
        { kind: 'RunStarted', payload: { agent_def_hash: 'imported', input: {} } },
        { kind: 'RunCompleted', payload: { output: runs.parked } },
      ].map((event, seq) => ({ run_id: copy, seq, schema_version: 1, recorded_at: '2020-01-01T00:00:00Z', event })),
    );
    await post(`/api/import?file=${history.length}`, history);
    await post(`/v1/runs/${copy}/resume`);
    for (const verb of ['pause', 'unpause']) await post(`/api/${verb}`, { tool: 'pay' });
    const rows = 'id,amount,currency,time\nre_1,0.01,USD,2020-01-01\nre_other,5.00,USD,2020-01-01';
    await post('/api/statements?tool=pay', rows);
    const statement = `/api/statements/${(await get('/api/statements')).statements[0].id}`;
    await get('/api/statement-exceptions');
    await post(`${statement}/explain`, { result: 'unknown_to_drydock', text: 'Made by hand' });
    for (const part of ['', '/exceptions', '/results.csv']) await get(statement + part);
    await post('/api/person/find', { identifiers: ['ORD-'] });
    await post('/api/person/erase', { identifiers: ['nobody'], runs: [], reason: 'Asked' });
    await post('/api/erasure', { before: Date.now(), reason: 'Old' });
    await post('/api/retention', { finishIdleDays: 30, eraseClosedDays: null });
    await get('/api/retention');
    await post('/api/backup');
  }

  test('answers every operation as the document says', async () => {
    const [faults, succeeded] = [new Set(), new Set()];
    const realFetch = fetch;
    vi.spyOn(globalThis, 'fetch').mockImplementation(async (address, init = {}) => {
      const [response, url] = [await realFetch(address, init), new URL(address)];
      const operation = operations.find(({ pattern }) => pattern.test(`${init.method ?? 'GET'} ${url.pathname}`));
      if (response.ok) succeeded.add(operation.route);
      for (const fault of await faultsOf(operation, url, init, response)) faults.add(`${operation.route}: ${fault}`);
      return response;
    });
    const facts = await liveIn(server);
    for (const step of [readEverything, actOnRuns, administer]) await step(facts);

    expect.soft([...faults]).toEqual([]);
    const canSucceed = operations
      .filter(({ responses }) => Object.keys(responses).length > 1)
      .map(({ route }) => route);
    // These need the demo or an identity provider, and answer with no body.
    const others = ['POST /api/sign-in/demo', 'GET /api/sign-in/sso', 'GET /api/sign-in/sso/callback'];
    expect(canSucceed.filter((route) => !succeeded.has(route))).toEqual(others);
  });
});
