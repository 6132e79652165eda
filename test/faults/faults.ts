/** Each fault, which resolves once it has struck and been lifted. It gives false if it found nothing to strike. */
import { setTimeout as sleep } from 'node:timers/promises';
import postgres from 'postgres';
import { LEASE_TTL } from './deployment';
import { isFor } from './provider';

const NO_SPACE = /No space left|ENOSPC|"53100"/;

/** Whether `holds` came true in time. */
export async function within(ms: number, holds: () => unknown) {
  for (const deadline = Date.now() + ms; !(await holds()); await sleep(50)) if (Date.now() > deadline) return false;
  return true;
}

export function faultsOf({ deployment, agents, network, receiver, shop, get, random }) {
  const { servers, cluster, wire, disk } = deployment;
  /** One outage in four outlasts a lease. */
  const outage = () => sleep(random.below(4) === 0 ? LEASE_TTL * 1000 + 500 : random.below(300));
  const restartPostgres = (mode) => () => cluster.stop(mode).then(outage);

  const { provider } = shop;

  async function goWrong(mishap) {
    provider.plan(mishap);
    const planned = provider.planned.size;
    await within(20_000, () => provider.planned.size === 0);
    const struck = provider.planned.size < planned;
    provider.planned.clear();
    return struck;
  }

  /** Whether a job's fan-out has paid from a place in its list that sorting would give to another tool. */
  const wouldChange = ({ orders: [, { request, tools }] }) =>
    tools.some((tool, at) => tool !== tools.toSorted()[at] && provider.payments.some(isFor({ tool, request })));

  /** The code is put back once every workflow has ended or blocked, so that none is left half-done by the new code. */
  async function redeploy() {
    if (!(await within(20_000, () => shop.open('workflow').some(wouldChange)))) return false;
    shop.taking.delete('workflow');
    await agents.deploy('sorted');
    const isBlocked = async ({ id }) => (await get(`/api/runs/${id}`))?.cause === 'code_changed';
    if (!(await within(120_000, async () => (await Promise.all(shop.open('workflow').map(isBlocked))).every(Boolean))))
      throw new Error('Under changed code, a workflow neither ended nor blocked.');
    const struck = shop.open('workflow').length > 0;
    await agents.deploy('first');
    shop.taking.add('workflow');
    return struck;
  }

  const faults = {
    ...Object.fromEntries(provider.mishaps.map((mishap) => [`the provider ${mishap}`, () => goWrong(mishap)])),
    'deploy code that sorts a fan-out, and put it back': redeploy,
    'kill -9 a server': () => random.pick(servers).kill().then(outage),
    'stop a server': () => random.pick(servers).stop(),
    async 'freeze a server'() {
      const { process } = random.pick(servers);
      process.kill('SIGSTOP');
      await outage();
      process.kill('SIGCONT');
    },
    'kill -9 a LangChain agent': () => agents.kill('thread', random),
    'kill -9 a workflow': () => agents.kill('workflow', random),
    'kill -9 a worker': () => agents.kill('worker', random),
    async 'cut off the clients'() {
      network.down = true;
      network.cut();
      await outage();
      network.down = false;
    },
    'drop answers'() {
      network.toDrop = 3 + random.below(10);
      return within(10_000, () => network.toDrop === 0);
    },
    async 'fail the alert receiver'() {
      const before = receiver.all.length;
      receiver.status = 500;
      const struck = await within(2000, () => receiver.all.length > before);
      receiver.status = 200;
      return struck;
    },
  };

  async function fillDisk() {
    const before = deployment.countInLogs(NO_SPACE);
    disk.fill();
    const struck = await within(5000, () => deployment.countInLogs(NO_SPACE) > before);
    await outage();
    disk.free();
    return struck;
  }

  /** Postgres answers by ending every session and recovering from its log. */
  async function killBackend() {
    const sql = postgres(`${cluster.url}/postgres`, { max: 1 });
    const [backend] = await sql`
      select pid from pg_stat_activity where backend_type = 'client backend' and pid <> pg_backend_pid()
      order by query_start desc nulls last limit 1`.finally(() => sql.end());
    if (!backend) return false;
    const before = deployment.countInLogs(/reinitializing/);
    process.kill(backend.pid, 'SIGKILL');
    return within(10_000, () => deployment.countInLogs(/reinitializing/) > before);
  }

  return {
    ...faults,
    ...(disk.fill && { 'fill the disk': fillDisk }),
    ...(cluster && {
      'kill -9 both servers': () => Promise.all(servers.map((server) => server.kill())).then(outage),
      'restart Postgres': restartPostgres('fast'),
      'restart Postgres in immediate mode': restartPostgres('immediate'),
      'kill -9 a Postgres backend': killBackend,
      'cut the connections to Postgres': wire.cut,
      'drop the answer to a commit': wire.dropCommitAnswer,
    }),
  };
}
