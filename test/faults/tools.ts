/** The tools that pay, as the operator declares them. Each declaration is true of the provider. */

/** The provider honours keys for the first, may forget them for the second, and ignores them for the third. */
export const PAYING_TOOLS = ['pay', 'pay_cash', 'pay_large'];

/** A payment is known by its order and its amount, so neither its `request` nor its `memo` makes it a new one. */
const payment = (name: string, { top = '', money = '' }) => `
name = "${name}"
effect = "write"
require_equal = ["order", "cents"]
${top}
input_schema = { type = "object", required = ["order", "cents"] }

[output_schema]
type = "object"
required = ["order", "cents", "receipt", "status"]
properties.order = { type = "string" }
properties.cents = { type = "integer" }
properties.receipt = { type = "string", pattern = "^re_" }
properties.status = { enum = ["succeeded"] }

[console]
summary = "{cents} refund for {order}"
money = { fields = ["cents"], unit = "minor", currency = "USD"${money} }
provider_id = "receipt"
subject = "order"
`;

export const DECLARATIONS = {
  'pay.toml': payment('pay', { top: 'trust_completion = true\non_crash = "retry"' }),
  'pay-cash.toml': payment('pay_cash', { top: 'trust_completion = true\ndeclined = ["^card_declined"]' }),
  'pay-large.toml': payment('pay_large', { money: ', approval_above = 500_000' }),
  'balance.toml': 'name = "balance"\neffect = "read"\ntrust_completion = true\ninput_schema = {}\noutput_schema = {}\n',
};
