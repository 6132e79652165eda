/** Cold pages beside Temporal's UI, and the on-call pages on a slow phone. It prints figures and judges none. */
import { test } from '@playwright/test';
import { PAYMENT_TOOLS, park } from '@/test/payments';
import { startServer } from '@/test/server';
import { ENGINES } from '@/test/store';
import { startTemporal } from './contenders';
import { openCold, type Visit } from './open-page';
import { sideBySide } from './side-by-side';
import { connect, WORKLOAD_TOOLS } from './workload';

const ROUNDS = 5;
const LONG = Number(process.env.EVENTS ?? 10_000);
const LISTED = 1000;

async function drydock(engine) {
  const server = await startServer(engine, { tools: { ...PAYMENT_TOOLS, ...WORKLOAD_TOOLS } });
  const { cookie } = (await server.createUser('operator')).headers;
  const visit = (path, selector): Visit => ({ url: server.url + path, selector, control: selector, cookie });
  return { name: engine, server, visit, stop: server.kill };
}

async function ourPages(engine) {
  const { server, visit, ...rest } = await drydock(engine);
  const client = connect(server);
  await client.addConversations(LISTED);
  const [short, long] = [await client.thread(), await client.thread()];
  await short.addCalls(11);
  await long.addCalls(LONG);
  await Promise.all([short.release(), long.release(), client.untilIndexed()]);
  return {
    ...rest,
    short: visit(`/runs/${short.id}`, 'main [data-seq="1"]'),
    long: visit(`/runs/${long.id}?seq=${LONG - 1}`, `main [data-seq="${LONG - 1}"]`),
    list: visit('/runs', 'main li a'),
  };
}

/** Its Event History tab, which is its quickest view of a run and shows the newest event first. */
async function temporalPages() {
  const temporal = await startTemporal({ ui: true });
  if (typeof temporal === 'string') return void console.log(`Temporal is skipped: ${temporal}.`);
  const root = `${temporal.ui}/namespaces/default/workflows`;
  const history = ({ path }, text?) => ({
    url: `${root}/${path}/history`,
    selector: '[data-testid=event-summary-row]',
    text,
  });
  await temporal.run('many', LISTED);
  return {
    name: 'Temporal',
    stop: temporal.stop,
    short: history(await temporal.run('chain', 1)),
    long: history(await temporal.run('history', LONG), 'Workflow Execution Completed'),
    list: { url: root, selector: '[data-testid=workflows-summary-configurable-table-row]' },
  };
}

test('beside Temporal', async () => {
  const entrants = [await temporalPages()].filter(Boolean);
  try {
    for (const engine of ENGINES) entrants.push(await ourPages(engine));
    const { compare, print } = sideBySide('pages', 'Temporal', entrants);
    await compare('first page since start', 1, ({ list }) => openCold(list));
    await compare('run of 11 events', ROUNDS, ({ short }) => openCold(short));
    await compare(`last of ${LONG} events`, ROUNDS, ({ long }) => openCold(long));
    await compare('run list', ROUNDS, ({ list }) => openCold(list));
    print();
  } finally {
    await Promise.all(entrants.map(({ stop }) => stop()));
  }
});

test('on a slow phone', async () => {
  const entrants = [];
  try {
    for (const engine of ENGINES) {
      const entrant = await drydock(engine);
      entrants.push(entrant);
      for (let nth = 0; nth < 20; nth++)
        entrant.run = await park(entrant.server, { order: `ORD-${nth}`, cents: 240_000 });
    }
    const { compare, print } = sideBySide('phone', 'none', entrants);
    const onPhone = (visit, control) => openCold({ ...visit, control, phone: true });
    await compare('inbox', ROUNDS, ({ visit }) => onPhone(visit('/inbox', 'main li a'), 'main li a'));
    await compare('resolve', ROUNDS, ({ visit, run }) =>
      onPhone(visit(`/runs/${run.id}/resolve/3`, 'main h1'), 'main input[type=radio]'),
    );
    print();
  } finally {
    await Promise.all(entrants.map(({ stop }) => stop()));
  }
});
