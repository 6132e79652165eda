/** The demo's tools, besides those of the desk example. They are written at the start, since two name a local port. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import type { Provider } from './provider';

const refundCard = ({ url }: Provider): string => `
effect = "write"
trust_completion = true
identity = ["order_id"]
require_equal = ["order_id", "amount_cents"]
input_schema = { type = "object", required = ["order_id", "amount_cents"] }

[output_schema]
type = "object"
required = ["order_id", "amount_cents", "refund_id"]
properties.order_id = { type = "string", title = "Order" }
properties.amount_cents = { type = "integer", title = "Amount" }
properties.refund_id = { type = "string", title = "Refund id" }

[console]
summary = "{amount_cents} card refund for {order_id}"
money = { fields = ["amount_cents"], unit = "minor", currency = "USD", ask_above = 50_000 }
provider_id = "refund_id"
subject = "order_id"

[lookup]
url = "${url}/refunds?reference={idempotency_key}"
output = { refund_id = "id", order_id = "order_id", amount_cents = "amount_cents" }
absent_after_seconds = 0
`;

const paySupplier = ({ url }: Provider): string => `
effect = "write"
trust_completion = true
identity = ["invoice"]
require_equal = ["invoice", "amount_cents"]
input_schema = { type = "object", required = ["supplier", "invoice", "amount_cents"] }

[output_schema]
type = "object"
required = ["invoice", "amount_cents", "transfer_id"]
properties.invoice = { type = "string", title = "Invoice" }
properties.amount_cents = { type = "integer", title = "Amount" }
properties.transfer_id = { type = "string", title = "Transfer id" }

[console]
summary = "{amount_cents} to {supplier} for {invoice}"
money = { fields = ["amount_cents"], unit = "minor", currency = "USD", approval_above = 500_000 }
provider = "the bank"
provider_id = "transfer_id"
subject = "invoice"

[lookup]
url = "${url}/transfers?reference={idempotency_key}"
output = { transfer_id = "id", invoice = "invoice", amount_cents = "amount_cents" }
absent_after_seconds = 0
settle = "found"
`;

const simple = (effect: string, summary: string): string => `
effect = "${effect}"
trust_completion = true
input_schema = { type = "object" }
output_schema = { type = "object" }
console = { summary = "${summary}" }
`;

/** Gives the folders of all the declarations. */
export function declareTools(folder: string, cards: Provider, bank: Provider): string[] {
  const tools = {
    refund_card: refundCard(cards),
    pay_supplier: paySupplier(bank),
    send_receipt: simple('write', 'Email the receipt for {order_id}'),
    track_parcel: simple('read', 'Track the parcel of {order_id}'),
    search_help: simple('read', 'Search the help pages for “{query}”'),
    list_charges: simple('read', 'List the charges for {order_id}'),
    find_delivery: simple('read', 'Find the delivery for {invoice}'),
    count_stock: simple('read', 'Count the stock'),
  };
  mkdirSync(folder);
  for (const [name, rules] of Object.entries(tools))
    writeFileSync(join(folder, `${name}.toml`), `name = "${name}"${rules}`);
  return [join(PACKAGE_ROOT, 'examples', 'desk', 'tools'), folder];
}
