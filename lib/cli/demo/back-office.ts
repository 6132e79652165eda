/** The shop's workflows in the past month: paying its suppliers, and a stock check each night. */
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { statementPaths } from '@/lib/api/addresses';
import { api, at } from '@/lib/api/client';
import { uploadStatement } from '@/lib/cli/reconcile';
import { get } from '@/lib/cli/remote';
import { type App, createApp, defineTool, defineWorkflow } from '@/lib/sdk/workflow';
import { settleFoundWrites } from '@/lib/server/features/cases/settle-found';
import { askProvider } from '@/lib/server/features/providers/lookup-job';
import type { Place } from '@/lib/server/ledger/place';
import { MINUTE, SECOND, type Story } from './calendar';
import { between, oneOf } from './chance';
import { arrives } from './staff';
import type { Stage } from './stage';
import { dollars, GOODS } from './tickets';

const SUPPLIERS = [
  'the pottery',
  'the linen mill',
  'the foundry',
  'the joinery',
  'the box maker',
  'the freight carrier',
];

const invoiceShape = z.object({ supplier: z.string(), invoice: z.string(), amount_cents: z.int() });
type Invoice = z.output<typeof invoiceShape>;

/** What goes wrong with an invoice: the bank's answer is lost, the request is, or the goods fall short. */
type Trouble = 'answer lost' | 'request lost' | 'short delivery';

const supplierPayment = defineWorkflow({
  name: 'supplier_payment',
  input: invoiceShape,
  async run(context, bill) {
    const { supplier, invoice, amount_cents } = bill;
    const { received_cents } = (await context.tool('find_delivery', { invoice })) as { received_cents: number };
    if (received_cents < amount_cents)
      throw new Error(
        `${invoice} is for ${dollars(amount_cents)}, but goods worth ${dollars(received_cents)} arrived.`,
      );
    const { transfer_id } = (await context.tool('pay_supplier', bill)) as { transfer_id: string };
    return `Paid ${supplier} ${dollars(amount_cents)} for ${invoice}, as ${transfer_id}.`;
  },
});

const stockCheck = defineWorkflow({
  name: 'stock_check',
  async run(context) {
    const stock = await context.tool('count_stock', {});
    return context.llm(`Tell the buyer in one line what to reorder.\n\n${JSON.stringify(stock)}`);
  },
});

export class BackOffice {
  readonly #app: App;
  readonly #troubles = new Map<string, Trouble>();
  readonly #amounts = new Map<string, number>();
  #lastInvoice = 3100;
  /** Of the latest transfer. */
  #place: Place = { runId: '', seq: 0 };

  constructor(private readonly stage: Stage) {
    const { calendar, officeClient: client, bank } = stage;
    const findDelivery = defineTool({
      name: 'find_delivery',
      effect: 'read',
      run: async ({ invoice }: Pick<Invoice, 'invoice'>) => {
        await calendar.pass(90, 400);
        const missing = this.#troubles.get(invoice) === 'short delivery' ? 42_000 : 0;
        return { invoice, received_cents: (this.#amounts.get(invoice) ?? 0) - missing };
      },
    });
    const paySupplier = defineTool({
      name: 'pay_supplier',
      run: async (bill: Invoice, { key, run, seq }) => {
        const trouble = this.#troubles.get(bill.invoice);
        this.#place = { runId: run, seq };
        await calendar.pass(trouble ? 2500 : 700, 2500);
        const transfer = trouble === 'request lost' ? undefined : bank.pay(key, bill);
        if (trouble) throw new Error('The bank did not answer in time.');
        return { invoice: bill.invoice, amount_cents: bill.amount_cents, transfer_id: transfer?.id };
      },
    });
    const countStock = defineTool({
      name: 'count_stock',
      effect: 'read',
      async run() {
        await calendar.pass(800, 2200);
        return { lines: between(410, 430), lowest: oneOf(GOODS)[0], left: between(2, 14) };
      },
    });
    async function model({ prompt }: { prompt: string }): Promise<string> {
      await calendar.pass(900, 1900);
      const { lowest, left } = JSON.parse(prompt.slice(prompt.indexOf('{')));
      return `Reorder the ${lowest}: only ${left} are left. Everything else will last two weeks.`;
    }
    const tools = [findDelivery, paySupplier, countStock];
    this.#app = createApp({ client, model, tools, workflows: [supplierPayment, stockCheck] });
  }

  checkStock(): Promise<unknown> {
    const { calendar } = this.stage;
    return this.#app.run(stockCheck, undefined, { id: calendar.enrol(`stock-${calendar.now}`) });
  }

  async payInvoice(trouble?: Trouble, amount_cents = between(4600, 46_000) * 10): Promise<Place> {
    this.#lastInvoice += between(1, 9);
    const invoice = `INV-${this.#lastInvoice}`;
    this.#amounts.set(invoice, amount_cents);
    if (trouble) this.#troubles.set(invoice, trouble);
    await this.#app.run(supplierPayment, { supplier: oneOf(SUPPLIERS), invoice, amount_cents });
    return this.#place;
  }

  /** Does now what the server's jobs would do within a second of real time. */
  async #askBank({ runId: id, seq }: Place): Promise<void> {
    const { services, operator, calendar } = this.stage;
    await calendar.pass(SECOND);
    await askProvider(services, 'pay_supplier');
    // The server's own job may have come first, and not be done.
    while (!(await get(operator, at(api.runs[':id'].cases[':seq'], { id, seq }))).lookup?.answer) await sleep(10);
    await settleFoundWrites(services);
  }

  /** The bank has the transfer, and that settles it. */
  async *settledByBank(): Story {
    const place = await this.payInvoice('answer lost');
    await this.#askBank(place);
    yield SECOND;
    await this.#app.resume(place.runId);
  }

  /** The bank has the transfer, but it is so large that two people must say so. */
  async *settledByTwo(cents: number, waits: [first: number, second: number]): Story {
    const place = await this.payInvoice('answer lost', cents);
    await this.#askBank(place);
    yield waits[0];
    await (yield* arrives(this.stage, 'operator')).decide(place, { verdict: 'went_through' });
    yield waits[1];
    await (yield* arrives(this.stage, 'admin')).approve(place);
    yield SECOND;
    await this.#app.resume(place.runId);
  }

  /** The bank has no record, and the operator makes sure before saying so. */
  async *neverArrived(wait: number): Story {
    const place = await this.payInvoice('request lost');
    await this.#askBank(place);
    yield 12 * MINUTE;
    const note = 'Not in the bank’s portal either. I have asked them whether it could still be in a queue.';
    await (yield* arrives(this.stage, 'operator')).write(place, 'note', note);
    yield wait;
    const evidence = 'The bank confirms by phone that the request never reached it. Their case number is 55102.';
    await (yield* arrives(this.stage, 'operator')).decide(place, { verdict: 'did_not_happen', evidence });
    yield SECOND;
    await this.#app.resume(place.runId);
  }

  /** The bank's statement has a transfer that somebody made by hand, which the operator explains. */
  async *reconcile(): Story {
    const { bank, operator } = this.stage;
    bank.pay('portal', { amount_cents: 64_000 });
    yield 50 * MINUTE;
    const { id } = await uploadStatement(operator, bank.statement, { tool: 'pay_supplier' });
    yield 25 * MINUTE;
    const text = 'The deposit for the trade fair, which finance paid in the bank’s portal.';
    const person = yield* arrives(this.stage, 'operator');
    await person.ask(statementPaths.explain(id), { result: 'unknown_to_drydock', text });
  }
}
