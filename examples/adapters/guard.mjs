/** One guarded function, with no agent. */
import { guard } from 'drydock';
import { sendRefund } from './bank.mjs';

const refund = guard({ name: 'refund', run: (input, { uuid }) => sendRefund(input, uuid) });

console.log(await refund({ order: 'ORD-1', cents: 4200 }));
