/** Who may reach each route, written out here apart from the code. A route with no line here fails. */
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ROLES, USER_ROLES } from '@/lib/domain/access/roles';
import { useServer } from '@/test/use-server';
import { ROUTES } from './routes.fixture';

/** `GET /a/{b,c}` is two routes. */
const routes = (lines) =>
  lines
    .trim()
    .split(/\s*\n\s*/)
    .flatMap((line) => (/\{(.*)\}/.exec(line)?.[1].split(',') ?? ['']).map((part) => line.replace(/\{.*\}/, part)));

const PEOPLE = 'auditor support operator admin';
const RULES = Object.entries({
  [`${PEOPLE} agent monitor stranger`]: `
    GET /{healthz,sign-in,join/:secret,reset/:secret}
    GET /api/sign-in{,/link,/sso,/sso/callback}
    POST /api/sign-in{,/link}`,
  '': 'POST /api/sign-in/demo',
  [`${PEOPLE} agent`]: `
    GET /v1/{capabilities,client-tools,client-runs/:id/log,runs}
    GET /v1/runs/:id{,/replay,/events,/forks}
    GET /api/{run-id,openapi.json}`,
  [PEOPLE]: `
    GET /{reconcile,reconcile/:id,api/statement-exceptions}
    GET /{inbox,inbox/review,tools,tools/:name,audit,settings,runs,runs/batches,runs/batches/:id}
    GET /runs/:id{,/attempts,/forks,/graph,/story,/resolve/:seq}
    GET /api/{me,me/account,projects,live,tools,write-tools,write-tool,inbox,runs,run-stats,batches,batches/:id,batches/:id/runs}
    GET /api/runs/:id{,/attempts,/steps,/branches,/compare,/diff,/pending-branches,/outline,/find,/story,/grid,/standing}
    GET /api/runs/:id/{steps,branches,lanes,state,cases}/:seq
    GET /api/runs/:id/events/:seq/download
    GET /api/graphs/:id{,/report,/edges/:consumer/:source,/sources/:seq}
    POST /api/{me/password,sign-out}`,
  'admin monitor': 'GET /metrics',
  'admin agent': `
    POST /v1/client-runs
    POST /v1/client-runs/:id/{events,heartbeat,release,model-step,tool-step}
    POST /v1/client-runs/:id/client-{model-intent,model-completion,tool-intent,tool-completion}
    GET /api/runs/:id/{log-page,kept-invoke}
    POST /api/{steps,step-stream,due-runs,due-lookups,runs/:id/lookups/:seq,runs/:id/lease,runs/:id/replayed,runs/:id/release}`,
  'support operator admin': `
    {GET,POST} /api/runs/:id/finish
    POST /api/batches{,/:id/confirm,/:id/retry}`,
  'operator admin': `
    POST /v1/client-runs/:id/resolve
    POST /v1/runs/:id/{resolve,abandon,resume,fork}
    GET /api/{operators,runs/:id/cases/:seq/fork}
    POST /api/runs/:id/cases/:seq/{check,resolve,approve,reject,answer,notes,owner,reviewed,retry,fork}
    {GET,POST} /api/decisions
    POST /api/{pause,unpause,test-lookup,runs/:id/cases/:seq/ask}
    POST /api/statements{,/:id/explain}
    POST /api/runs/:id/{abandon,reveal}`,
  'auditor operator admin': `
    GET /api/statements{,/:id,/:id/exceptions,/:id/results.csv}
    GET /api/audit/{writes,writes.csv}
    GET /api/audit/{register,actions,integrity,public-key.pem,register.csv,actions.csv,bundle}
    POST /api/audit/{populations,verify,checkpoints}
    GET /api/runs/:id/{history.json,report}`,
  admin: `
    GET /api/{people,tokens,alerts,erasure,runs/:id/erasure}
    POST /api/{invitations,reset-links,tokens,alerts/endpoints,alerts/endpoints/:id/test,runs/:id/erase,erasure,person/find,person/erase,import,backup}
    GET /api/retention{,/preview}
    POST /api/retention
    PATCH /api/people/:id
    DELETE /api/{people/:id/sessions,invitations/:id,tokens/:id,alerts/endpoints/:id}`,
}).flatMap(([who, lines]) => routes(lines).map((route) => ({ route, allowed: who.split(' ') })));

const PAGES = readdirSync(join(import.meta.dirname, '../../app'), { recursive: true })
  .filter((file) => /(^|\/)(page|route)\.tsx?$/.test(file))
  .map((file) => `GET /${file.replace(/\([\w-]+\)\/|\/?\w+\.tsx?$/g, '').replace(/\[(\w+)\]/g, ':$1')}`);

test('every route and page has one rule, and every rule a route', () => {
  expect(RULES.map(({ route }) => route).sort()).toEqual([...ROUTES, ...PAGES].sort());
});

describe('on a running server', () => {
  const server = useServer('postgres');
  const callers = [
    { who: 'stranger', by: 'nothing', headers: {} },
    { who: 'stranger', by: 'a wrong token', headers: { authorization: 'Bearer wrong' } },
  ];
  beforeAll(async () => {
    for (const who of ROLES) {
      callers.push({ who, by: 'token', headers: { authorization: `Bearer ${await server.createToken(who)}` } });
    }
    for (const who of USER_ROLES) callers.push({ who, by: 'session', headers: (await server.createUser(who)).headers });
  });

  /** A request that is let in may still fail, since it names nothing that exists. */
  async function outcome(route, headers) {
    const [method, path] = route.split(' ');
    const url = server.url + path.replaceAll(':id', randomUUID()).replace(/:\w+/g, '1');
    const response = await fetch(url, {
      method,
      headers,
      redirect: 'manual',
      body: method === 'GET' ? undefined : '{}',
    });
    const text = response.ok ? await response.body?.cancel() : await response.text();
    if (response.status === 500) return 'failed';
    if (response.headers.get('location')?.startsWith('/sign-in')) return 'refused';
    const ofRole = !/drive_token|no password/.test(text ?? '');
    return [401, 403].includes(response.status) && ofRole ? 'refused' : 'let in';
  }

  test('another site can change nothing with a session', async () => {
    const headers = { ...callers.findLast(({ who }) => who === 'admin').headers, 'sec-fetch-site': 'cross-site' };
    const changes = RULES.map(({ route }) => route).filter((route) => !route.startsWith('GET'));
    for (const route of [...changes, 'GET /api/audit/bundle?reveal=true']) {
      expect(await outcome(route, headers), route).toBe('refused');
    }
    expect(await outcome('GET /api/audit/bundle', headers)).toBe('let in');
  });

  test('each route lets in exactly the roles of its rule', async () => {
    const last = ({ route }) => Number(route === 'POST /api/sign-out');
    const wrong = [];
    for (const { route, allowed } of RULES.toSorted((one, other) => last(one) - last(other))) {
      await Promise.all(
        callers.map(async ({ who, by, headers }) => {
          const found = await outcome(route, headers);
          if (found !== (allowed.includes(who) ? 'let in' : 'refused'))
            wrong.push(`${route}, ${who} by ${by}: ${found}`);
        }),
      );
    }
    expect(wrong).toEqual([]);
  });
});
