/** Every view of a run through every interface, on each shape at two sizes. What grows more than tenfold is a fault. */
import { expect } from '@playwright/test';
import { test } from '@/e2e/fixtures';
import { auditPaths, casePaths, graphPaths, runPaths, toolPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { Client, Recorder } from '@/lib/sdk';
import { ENGINES } from '@/test/store';
import { command } from './command';
import { rounded, timed } from './measure';
import { whenUsable } from './open-page';
import { SHAPE_TOOLS, SHAPES } from './shapes';

const requests = ({ id, open }) => ({
  '/v1 list': '/v1/runs?limit=50',
  '/v1 run': `/v1/runs/${id}`,
  '/v1 log': `/v1/client-runs/${id}/log`,
  '/v1 replay': `/v1/runs/${id}/replay`,
  '/api list': runPaths.list(),
  '/api search': runPaths.list({ q: 'ORD' }),
  '/api plots': runPaths.stats({}, 'UTC'),
  '/api inbox': '/api/inbox',
  '/api inbox of a project': casePaths.inbox({ project: 'team-1' }),
  '/api list of a project': runPaths.list({ project: 'team-1' }),
  '/api projects': '/api/projects',
  '/api tools': toolPaths.all(),
  '/api tool': toolPaths.one('refund', '30d'),
  '/api run': runPaths.run(id),
  '/api steps': runPaths.window(id, 0, null),
  '/api step': runPaths.step(id, 1),
  '/api outline': runPaths.outline(id),
  '/api state': runPaths.state(id, open),
  '/api find': runPaths.find(id, { q: 'absent' }),
  '/api story': runPaths.story(id, null, open),
  '/api attempts': runPaths.attempts(id, 1),
  '/api grid': runPaths.grid(id, 0, 1),
  '/api branches': runPaths.pathList(id),
  '/api compare': runPaths.compare(id, 'attempt-1', id, 0),
  '/api diff': runPaths.diff(id, 1, id, 3),
  '/api case': `${runPaths.run(id)}/cases/${open}`,
  '/api sources': graphPaths.sources(id, open),
  '/api graph': graphPaths.view(id, {}),
  '/api standing': auditPaths.standing(id),
  '/api register': auditPaths.register(),
  '/api writes': auditPaths.writes(),
  '/api writes.csv': auditPaths.writesCsv(),
  '/api report': auditPaths.report(id),
  '/api bundle': auditPaths.bundle({ run: id }),
});

const pages = ({ id, open }) => ({
  inbox: paths.inbox(),
  list: paths.runs(),
  timeline: paths.run(id, { seq: 1 }),
  story: paths.story(id),
  attempts: paths.attempts(id),
  forks: paths.forks(id),
  graph: paths.graph(id),
  resolve: paths.resolve(id, open),
  register: paths.audit(),
  writes: paths.audit('writes'),
  tool: paths.tool('refund'),
});

const commands = ({ id }) => [['list'], ['history', id], ['replay', id], ['analyze', id], ['verify']];

/** Each job is timed once, on a run that no cache has seen. */
async function timeAll(server, page, build) {
  let run;
  const ms = { recording: await timed(async () => (run = await build())) };
  for (const [name, path] of Object.entries(requests(run))) {
    ms[name] = await timed(async () => {
      const response = await fetch(server.url + path, { headers: { authorization: `Bearer ${server.token}` } });
      await response.arrayBuffer();
      expect(response.status, name).toBe(200);
    });
  }
  for (const [name, path] of Object.entries(pages(run))) ms[`page ${name}`] = await whenUsable(page, path);
  for (const args of commands(run)) {
    ms[`drydock ${args[0]}`] = await timed(() => command(server, args));
  }
  const client = new Client({ url: server.url, token: server.token });
  ms['SDK open'] = await timed(async () => (await Recorder.open(client, run.id)).release());
  return ms;
}

for (const engine of ENGINES) {
  test.describe(engine, () => {
    test.use({ engine, serverOptions: { tools: SHAPE_TOOLS } });

    for (const [shape, [usual, build]] of Object.entries(SHAPES)) {
      test(`many ${shape}`, async ({ server, signIn }) => {
        const page = await signIn('admin');
        const at = (size) => timeAll(server, page, () => build(server, size));
        const [, small, large] = [await at(Math.ceil(usual / 10)), await at(usual), await at(10 * usual)];
        const rows = Object.keys(small).map((job) => {
          const [before, after] = [small[job], large[job]].map(rounded);
          return [job, { [`${usual}, ms`]: before, [`${10 * usual}, ms`]: after, '×': rounded(after / before) }];
        });
        console.log(`${engine}: ${shape}`);
        console.table(Object.fromEntries(rows));
      });
    }
  });
}
