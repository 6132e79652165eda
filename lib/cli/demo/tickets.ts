/** What a shop's customers asked its two agents in the past month. */
import type { Refund } from '@/examples/desk/shop';
import { type CurrentCall, Declined } from '@/lib/sdk';
import type { Place } from '@/lib/server/ledger/place';
import { DAY, HOUR, MINUTE, SECOND, type Story } from './calendar';
import { between, chance, oneOf } from './chance';
import { type Agent, Conversation, type Script, type Turn } from './conversation';
import { arrives } from './staff';
import type { Stage } from './stage';

const DESK: Agent = {
  name: 'desk',
  system:
    'You answer the customers of a home goods shop. Look an order up before you say anything about it. Refund a damaged or faulty item in full, with refund_large from $1,000 up. Be brief and kind, and promise nothing that a tool has not confirmed.',
};
const BILLING: Agent = {
  name: 'billing',
  system: 'You answer questions about charges and receipts. Quote amounts exactly. You cannot move money.',
};

export const dollars = (cents: number): string =>
  (cents / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });

type Item = readonly [name: string, cents: number, fault: string];

export const GOODS: readonly Item[] = [
  ['French press', 3800, 'arrived with a cracked beaker'],
  ['duvet cover', 11_900, 'has a torn seam'],
  ['chef’s knife', 8900, 'has a loose handle'],
  ['wool rug', 34_900, 'is not the size on the label'],
  ['desk lamp', 7400, 'will not switch on'],
  ['Dutch oven', 16_500, 'has chipped enamel inside'],
  ['bath towel set', 5600, 'came in grey and not in white'],
  ['coffee grinder', 12_900, 'stopped working after two days'],
  ['wall mirror', 18_900, 'was shattered in the box'],
  ['cutting board', 4400, 'split along the grain'],
  ['toaster', 6900, 'only heats on one side'],
  ['stoneware vase', 2900, 'leaks from the base'],
  ['bar stool', 14_500, 'came with one leg missing'],
  ['wall clock', 4900, 'loses ten minutes a day'],
];

const FURNITURE: readonly Item[] = [
  ['sofa', 189_000, 'arrived with a broken frame'],
  ['oak sideboard', 134_500, 'has a deep gouge across the top'],
  ['bed frame', 112_000, 'came without its slats, twice now'],
  ['leather armchair', 156_000, 'has a tear in the seat'],
  ['wardrobe', 214_000, 'was soaked in the van, and the doors have warped'],
];

const HELP: readonly (readonly [question: string, page: string, answer: string])[] = [
  [
    'How long do I have to send something back?',
    'returns',
    'You have 30 days from delivery, and the return label is free.',
  ],
  [
    'Do you ship to Canada?',
    'shipping abroad',
    'We do. It takes 5 to 8 working days, and duties are included in the price.',
  ],
  [
    'Can the Dutch oven go in the dishwasher?',
    'caring for enamel',
    'It can, but washing it by hand keeps the enamel glossy for longer.',
  ],
  [
    'Will your drivers carry a sofa upstairs?',
    'furniture delivery',
    'Yes, to any room up to the third floor. They take the packaging away too.',
  ],
  [
    'Can I use two gift cards on one order?',
    'gift cards',
    'You can use up to five. Add them one at a time at the checkout.',
  ],
  [
    'Is there a warranty on the coffee grinder?',
    'warranty',
    'Every electrical item has two years. Your order number is all that you need to claim.',
  ],
  [
    'Can I have an order gift wrapped?',
    'gift wrapping',
    'Yes, for $4.00 an item. We leave the prices off the packing slip.',
  ],
];

interface Order {
  order_id: string;
  item: Item;
}

const takenNumbers = new Set<number>();

/** A number that nothing else has. Like a shop's, they rise with time. */
function numberFrom(first: number, { calendar }: Stage): number {
  let number = first + Math.floor((calendar.now - calendar.start) / (10 * MINUTE));
  while (takenNumbers.has(number)) number++;
  takenNumbers.add(number);
  return number;
}

const anOrder = (stage: Stage, item = oneOf(GOODS)): Order => ({
  order_id: `ORD-${numberFrom(between(20_000, 21_500), stage)}`,
  item,
});

function open(stage: Stage, agent: Agent, channel = oneOf(['chat', 'chat', 'email'])): Conversation {
  return new Conversation(stage, agent, stage.calendar.enrol(`${channel}-${numberFrom(48_100, stage)}`), channel);
}

/** A ticket of the last days is still open for a reply. */
const closing = ({ calendar }: Stage): { isLast: boolean } => ({ isLast: calendar.now < Date.now() - 3 * DAY });

const lookUp = (turn: Turn, { order_id, item: [item, total_cents] }: Order): Promise<unknown> =>
  turn.use(`Let me look up ${order_id}.`, 'lookup_order', { order_id }, () => ({
    order_id,
    status: 'paid',
    item,
    total_cents,
  }));

const complaint = ({ order_id, item: [name, , fault] }: Order): string =>
  oneOf([
    `The ${name} in ${order_id} ${fault}. Can I have my money back?`,
    `Hello, my ${name} ${fault}. The order is ${order_id}. I would like a refund, please.`,
    `${order_id}: the ${name} ${fault}. Please refund it.`,
    `Not happy. The ${name} ${fault} (order ${order_id}). I want a refund.`,
  ]);

const refundOf = ({ order_id, item: [, amount_cents] }: Order, key: string): Refund => ({
  order_id,
  amount_cents,
  refund_id: `re_${key.slice(-12)}`,
  status: 'succeeded',
});

/** `whyNot` is what the customer is told if the refund is refused. */
function refunding(order: Order, pay = ({ key }: CurrentCall) => refundOf(order, key), whyNot?: string): Script {
  const { order_id, item } = order;
  const [name, amount_cents] = item;
  const tool = FURNITURE.includes(item) ? 'refund_large' : 'refund_order';
  return async (turn) => {
    await lookUp(turn, order);
    try {
      const { refund_id } = await turn.use('That qualifies for a full refund.', tool, { order_id, amount_cents }, pay);
      return `I am sorry about the ${name}. I have refunded ${dollars(amount_cents)} to your card, which takes 3 to 5 working days. Your reference is ${refund_id}.`;
    } catch (error) {
      if (whyNot) return whyNot;
      throw error;
    }
  };
}

function tracking(order: Order): [question: string, Script] {
  const { order_id, item } = order;
  const [status, answer] = oneOf([
    ['out for delivery', 'is on the van, and should reach you by 6 pm today'],
    ['at the local depot', 'has reached your local depot, and is due on the next working day'],
    ['in transit', 'has left our warehouse, and is due in two working days'],
    ['at a pickup point', 'is waiting at your pickup point, which will keep it for a week'],
  ] as const);
  const isCarrierDown = chance() < 0.12;
  const question = oneOf([
    `Where is my ${item[0]}? The order number is ${order_id}.`,
    `Hi, any news on ${order_id}? It was due yesterday.`,
    `When will ${order_id} arrive? I need to be at home for it.`,
  ]);
  const track = (): object => {
    if (isCarrierDown) throw new Error('The carrier’s tracking service answered 503.');
    return { order_id, status };
  };
  const script: Script = (turn) =>
    turn.use('I will ask the carrier.', 'track_parcel', { order_id }, track).then(
      () => `Your ${item[0]} ${answer}.`,
      () => 'The carrier’s tracking is down just now. Please try the link in your dispatch email in an hour.',
    );
  return [question, script];
}

async function* refundAndReply(stage: Stage): Story {
  const [order, ticket] = [anOrder(stage), open(stage, DESK)];
  await ticket.turn(complaint(order), refunding(order));
  yield between(30, 200) * SECOND;
  const answer = 'There is no need. Please recycle it if you can.';
  await ticket.turn('Thanks. Do I have to send it back?', async () => answer, closing(stage));
}

const ask = (stage: Stage, agent: Agent, [question, script]: [string, Script]): Promise<unknown> =>
  open(stage, agent).turn(question, script, closing(stage));

function quickRefund(order: Order): [string, Script] {
  return [complaint(order), refunding(order)];
}

function advice(): [string, Script] {
  const [question, query, answer] = oneOf(HELP);
  const page = { page: `/help/${query.replaceAll(' ', '-')}`, excerpt: answer };
  return [question, (turn) => turn.use('Let me check.', 'search_help', { query }, () => page).then(() => answer)];
}

function receipt({ order_id }: Order): [string, Script] {
  const script: Script = async (turn) => {
    await turn.use('I will send it now.', 'send_receipt', { order_id }, () => ({ order_id, status: 'sent' }));
    return `The receipt for ${order_id} is on its way to the address on your account, with the tax shown separately.`;
  };
  return [
    oneOf([
      `Could you send me a receipt for ${order_id}? It is for my expenses.`,
      `I never got a receipt for ${order_id}.`,
    ]),
    script,
  ];
}

function doubleCharge({ order_id, item }: Order): [string, Script] {
  const amount = dollars(item[1]);
  const script: Script = async (turn) => {
    const charges = { order_id, captured: 1, released_holds: 1 };
    await turn.use('Let me see what was charged.', 'list_charges', { order_id }, () => charges);
    return `You paid ${amount} once. The other line is a hold that we have released, and your bank will drop it within a week.`;
  };
  return [`My bank shows ${amount} twice for ${order_id}. Was I charged twice?`, script];
}

/** A ticket that needs nobody. */
export async function* everydayTicket(stage: Stage): Story {
  const kind = chance();
  if (kind < 0.08) yield* refundAndReply(stage);
  else if (kind < 0.32) await ask(stage, DESK, quickRefund(anOrder(stage)));
  else if (kind < 0.62) await ask(stage, DESK, tracking(anOrder(stage)));
  else if (kind < 0.8) await ask(stage, DESK, advice());
  else await ask(stage, BILLING, oneOf([receipt, doubleCharge])(anOrder(stage)));
}

export async function declinedRefund(stage: Stage): Promise<void> {
  const order = anOrder(stage);
  const decline = (): never => {
    throw new Declined('charge_disputed: the cardholder has opened a dispute for this charge');
  };
  const whyNot =
    'Your bank has opened a dispute for this charge, so I cannot refund it here. The bank will return the money.';
  await ask(stage, DESK, [complaint(order), refunding(order, decline, whyNot)]);
}

/** The desk may not confirm a refund of furniture by itself. `mistyped` has the operator get its id wrong, and correct that. */
export async function* largeRefund(stage: Stage, nth: number, wait: number, { mistyped = false } = {}): Story {
  const order = anOrder(stage, FURNITURE[nth]);
  const [ticket, question] = [open(stage, DESK, 'email'), complaint(order)];
  let paid = refundOf(order, '');
  const script = refunding(order, ({ key }) => {
    paid = refundOf(order, key);
    return paid;
  });
  const place = (await ticket.turn(question, script)) as Place;

  yield wait;
  const operator = yield* arrives(stage, 'operator');
  const output = mistyped ? { ...paid, refund_id: paid.refund_id.slice(0, -1) } : paid;
  const evidence = `The payments dashboard shows one refund of ${dollars(paid.amount_cents)} on ${order.order_id}, succeeded.`;
  await operator.decide(place, { verdict: 'went_through', output, evidence });
  yield 2 * SECOND;
  await ticket.turn(question, script, closing(stage));
  if (!mistyped) return;

  yield 2 * HOUR;
  const correction = `I dropped the last character of the refund id. It is ${paid.refund_id}. The amount is right.`;
  await operator.write(place, 'correction', correction);
}

/** A customer asks by email and again by chat. The second refund is held, and a person refuses it. */
export async function* askedTwice(stage: Stage, wait: number): Story {
  const order = anOrder(stage);
  const email = open(stage, DESK, 'email');
  await email.turn(complaint(order), refunding(order), closing(stage));

  yield between(40, 90) * MINUTE;
  const chat = open(stage, DESK, 'chat');
  const question = `I emailed about ${order.order_id} and I see no money yet. Can you refund it here?`;
  const whyNot =
    'That order was refunded earlier today, in answer to your email. It takes 3 to 5 working days to show.';
  const script = refunding(order, undefined, whyNot);
  const place = (await chat.turn(question, script)) as Place;

  yield wait;
  const operator = yield* arrives(stage, 'operator');
  await operator.decide(place, {
    verdict: 'refuse',
    evidence: `One item on the order, already refunded in ${email.thread}.`,
  });
  yield 2 * SECOND;
  await chat.turn(question, script, closing(stage));
}
