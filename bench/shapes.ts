/** Runs that are large in one way each. A shape records itself over `/v1` and gives the run and a step to look at. */
import { randomUUID } from 'node:crypto';
import { drive, PAYMENT_TOOLS, paid, park } from '@/test/payments';

const MOST_TOOLS = 1000;
const reading = (nth) =>
  `name = "read_${nth}"\neffect = "read"\ntrust_completion = true\ninput_schema = { type = "object", properties.n${nth}.type = "string" }\noutput_schema = {}\n`;

export const SHAPE_TOOLS = {
  ...PAYMENT_TOOLS,
  ...Object.fromEntries(Array.from({ length: MOST_TOOLS }, (_, nth) => [`read-${nth}.toml`, reading(nth)])),
};

const word = () => randomUUID().slice(0, 8);
const order = () => ({ order: `ORD-${word()}`, cents: 1999 });
const times = (count, make) => Array.from({ length: count }, (_, nth) => make(nth));

/** Each invoke opens the thread, does `work` and lets go. The run ends parked, so that it has a resolve page too. */
async function thread(server, invokes, work) {
  const id = randomUUID();
  for (let nth = 0; nth < invokes; nth++) {
    const run = await drive(server, { id, name: `thread-${id}` });
    await work(run, nth);
    await run.release();
  }
  const run = (await drive(server, { id })).fork();
  await run.model(word());
  await run.begin('pay_large', order());
  await run.release();
  return { id, open: run.seq - 2 };
}

/** Twelve writes that each send `payload` and get it back. */
const carrying = (server, payload) =>
  thread(server, 1, async (run) => {
    for (let nth = 0; nth < 12; nth++) {
      const value = payload();
      await run.call('notify', value, value);
    }
  });

/** Does `work` so many times, eight at once, and then parks one more write. */
async function crowd(server, count, work) {
  let left = count;
  const worker = async () => {
    while (--left > 0) await work(left);
  };
  await Promise.all(times(8, worker));
  return { id: (await park(server, order())).id, open: 3 };
}

/** A refund, and then the same one from another thread. */
async function askTwice(server, token?) {
  const input = order();
  const [first, second] = [await drive(server, { token }), await drive(server, { token })];
  await first.call('refund', input);
  await first.release();
  await second.begin('refund', input);
}

async function settle(server) {
  const run = await park(server, order());
  await run.resolve(paid(run.input));
}

async function fillProject(server, nth) {
  const token = await server.createToken('agent', word(), `team-${nth}`);
  for (let held = 0; held < 5; held++) await askTwice(server, token);
}

/** Each has its usual size, and is also built at ten times that. */
export const SHAPES = {
  steps: [
    500,
    (server, size) =>
      thread(server, 1, async (run) => {
        for (let nth = 0; nth < size; nth++) {
          await run.model(word());
          await run.call('pay', order());
        }
      }),
  ],
  turns: [
    30,
    (server, size) =>
      thread(server, size, async (run) => {
        if (run.log.length > 0) run.fork();
        await run.model(word());
        await run.call('pay', order());
        await run.model(word(), `Refunded, as ${word()}.`);
      }),
  ],
  attempts: [
    100,
    (server, size) => {
      const input = order();
      return thread(server, size, async (run) => {
        await run.model('first');
        await run.call('pay', input);
      });
    },
  ],
  forks: [
    30,
    (server, size) => {
      const input = order();
      return thread(server, size, async (run, nth) => {
        await run.model('first');
        if (nth > 0) run.fork();
        await run.call('balance', { nth }, paid(input));
        await run.model(word());
        await run.call('pay', input);
      });
    },
  ],
  'kB of text': [100, (server, size) => carrying(server, () => ({ text: times(size * 111, word).join(' ') }))],
  keys: [2000, (server, size) => carrying(server, () => Object.fromEntries(times(size, (nth) => [`k${nth}`, word()])))],
  levels: [
    11,
    (server, size) => carrying(server, () => times(size, word).reduce((inner, text) => ({ text, inner }), {})),
  ],
  tools: [
    MOST_TOOLS / 10,
    (server, size) =>
      thread(server, 1, async (run) => {
        for (let nth = 0; nth < size; nth++) await run.call(`read_${nth}`, { [`n${nth}`]: word() }, {});
      }),
  ],
  'parked writes': [200, (server, size) => crowd(server, size, () => park(server, order()))],
  'held writes': [200, (server, size) => crowd(server, size, () => askTwice(server))],
  'settled writes': [200, (server, size) => crowd(server, size, () => settle(server))],
  projects: [20, (server, size) => crowd(server, size, (nth) => fillProject(server, nth))],
};
