/**
 * The desk's three tools. They are ordinary LangChain tools, which ask Drydock for the call's key, and throw `Declined`
 * when no money has moved. After any other error, a refund may have gone through.
 */
import { join } from 'node:path';
import type { StructuredToolInterface } from '@langchain/core/tools';
import { currentToolCall, Declined } from 'drydock/langchain';
import { tool } from 'langchain';
import { z } from 'zod';
import { appendLine, dollars, pay, TOTALS } from './shop';

export interface Desk {
  /** The folder of the provider's records. */
  ledgers: string;
  say?(line: string): void;
  /** Called as a tool's body begins, and once a refund has moved money. */
  onBody?(tool: string): unknown;
  onPaid?(tool: string): void;
}

export function deskTools({ ledgers, say, onBody, onPaid }: Desk): StructuredToolInterface[] {
  const lookup = tool(
    async ({ order_id }) => {
      await onBody?.('lookup_order');
      const total_cents = Object.hasOwn(TOTALS, order_id) ? TOTALS[order_id] : undefined;
      if (!total_cents) throw new Error(`no order named ${order_id}`);
      const order = { order_id, status: 'paid', total_cents };
      appendLine(join(ledgers, 'desk-lookups.jsonl'), order);
      say?.(`lookup_order ran: ${order_id} is paid, ${total_cents} cents`);
      return order;
    },
    {
      name: 'lookup_order',
      description: 'Find an order’s status and total.',
      schema: z.object({ order_id: z.string() }),
    },
  );

  const refunding = (name: string, ledger: string, description: string): StructuredToolInterface =>
    tool(
      async (order) => {
        await onBody?.(name);
        const key = currentToolCall()?.key;
        if (!key) throw new Declined(`${name} must run under the Drydock middleware`);
        if (!Object.hasOwn(TOTALS, order.order_id)) throw new Declined(`no order named ${order.order_id}`);
        const { refund, repeat } = pay(join(ledgers, ledger), key, order);
        if (repeat) say?.(`${name}: key ${key.slice(0, 20)}... is already on file; no second refund`);
        else {
          say?.(`${name} moved money: ${dollars(refund.amount_cents)} on ${refund.order_id} as ${refund.refund_id}`);
          onPaid?.(name);
        }
        return refund;
      },
      { name, description, schema: z.object({ order_id: z.string(), amount_cents: z.int() }) },
    );

  return [
    lookup,
    refunding('refund_order', 'desk-refunds.jsonl', 'Refund an order of under $1,000 in full.'),
    refunding('refund_large', 'desk-large-refunds.jsonl', 'Refund an order of $1,000 or more in full.'),
  ];
}
