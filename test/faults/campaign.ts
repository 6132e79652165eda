/** One campaign: agents, workers and operators at work under a seeded series of faults, and then left to finish. */
import { setTimeout as sleep } from 'node:timers/promises';
import { openDatabase } from '@/lib/server/platform/db/open';
import { startProxy } from '@/test/proxy';
import { addReceiver } from '@/test/receiver';
import type { Engine } from '@/test/store';
import { startAgents } from './agents';
import { readTables } from './checker';
import { deploy } from './deployment';
import { faultsOf, within } from './faults';
import { startOperators } from './operators';
import { seeded } from './random';
import { startShop } from './shop';
import { createWitness, noteAnswer } from './witness';

/** Nothing is timed: this only turns a hang into a failure. */
const PATIENCE_MS = 120_000;

/** What every client goes through. It notes what was acknowledged, and loses what it is told to. */
async function startNetwork(url, witness) {
  const proxy = await startProxy(url, {
    before: () => network.down,
    after(path, body, answer) {
      noteAnswer(witness, path, body, answer);
      const changed = body !== '' && answer.status < 300 && !/heartbeat|due-runs/.test(path);
      return network.down || (changed && network.toDrop > 0 && network.toDrop--);
    },
  });
  const network = { ...proxy, down: false, toDrop: 0 };
  return network;
}

/** With no `count`, each kind of fault is tried once. */
async function strike(world, count: number | undefined) {
  const { deployment, witness, random } = world;
  const faults = faultsOf(world);
  const struck = {};
  let total = 0;
  let round = random.shuffled(Object.keys(faults));
  while (count === undefined ? round.length > 0 : total < count) {
    if (round.length === 0) round = random.shuffled(Object.keys(faults));
    const name = round.pop();
    // Every fault meets a system that is at work.
    const { length } = witness.acknowledged;
    if (!(await within(PATIENCE_MS, () => witness.acknowledged.length > length + 10))) throw new Error('Work stopped.');
    await sleep(random.below(300));
    if ((await faults[name]()) !== false) {
      struck[name] = (struck[name] ?? 0) + 1;
      if (++total % 50 === 0) process.stderr.write(`${deployment.servers[0].engine}: ${total} faults\n`);
    }
    await deployment.heal();
  }
  return struck;
}

/** For a failure's message: a run's state and events, and its branches'. */
async function storyOf(get, id) {
  const { log = [] } = await get(`/v1/client-runs/${id}/log`);
  const { cause, attempts } = await get(`/api/runs/${id}`);
  const events = log.map(({ event: { kind, payload } }) => payload.tool ?? kind).join(' ');
  const branches = await Promise.all(
    log.flatMap(({ event }) => event.payload.child_run ?? []).map((one) => storyOf(get, one)),
  );
  return { id, cause, attempts, events, branches };
}

async function run(engine, seed, count, cleanUp) {
  const random = seeded(`${seed} faults`);
  // An odd seed takes the hash out of nginx, so that servers contend for every run.
  const deployment = await deploy(engine, seed % 2 === 1, cleanUp);
  const [server] = deployment.servers;
  const receiver = await addReceiver(server);
  const people = [await server.createUser('operator'), await server.createUser('operator')];
  const witness = createWitness();
  const network = await startNetwork(deployment.url, witness);
  cleanUp(network.close);
  const shop = await startShop(seeded(`${seed} shop`));
  cleanUp(shop.close);
  const agents = await startAgents(network.url, shop);
  cleanUp(agents.stop);
  const stopOperators = startOperators(network.url, people, shop.provider, witness);
  cleanUp(stopOperators);

  const get = (path) =>
    server.request('GET', path).then(
      ({ json }) => json,
      () => undefined,
    );
  // A workflow that was left to the workers is done when Drydock says so.
  const watching = setInterval(async () => {
    for (const job of shop.open().filter(({ handedOver }) => handedOver))
      if ((await get(`/v1/runs/${job.id}`))?.status?.state === 'completed') job.done = true;
  }, 500);
  cleanUp(() => clearInterval(watching));

  const struck = await strike({ deployment, agents, network, receiver, shop, get, witness, random }, count);
  shop.taking.clear();
  await within(PATIENCE_MS, () => shop.open().length === 0);
  await within(PATIENCE_MS, async () => (await get('/api/alerts')).endpoints.every(({ waiting }) => waiting === 0));
  const stuck = await Promise.all(shop.open().map(({ id }) => storyOf(get, id)));
  const inbox = (await get('/api/inbox')).groups.flatMap(({ items }) =>
    items.map(({ runId, seq }) => ({ run: runId, seq })),
  );
  const { payments, declines } = shop.provider;
  await Promise.all([agents.stop(), stopOperators(), ...deployment.servers.map((one) => one.kill())]);

  const database = await openDatabase(server.store);
  const tables = await readTables(database.query).finally(database.close);
  const alerts = receiver.all
    .filter(({ status }) => status === 200)
    .map(({ json, headers }) => ({ ...json, id: headers['webhook-id'] }));
  return {
    struck,
    disk: deployment.disk.kind,
    stuck,
    errors: agents.errors,
    unplannedExits: deployment.countInLogs(/^Node\.js v/m),
    evidence: { ...tables, ...witness, payments, declines, wanted: shop.wanted(), inbox, alerts },
  };
}

export async function runCampaign(engine: Engine, seed: number, count?: number) {
  const undo = [];
  try {
    return await run(engine, seed, count, (step) => undo.unshift(step));
  } finally {
    for (const step of undo) await step();
  }
}
