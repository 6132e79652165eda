/** Captures a plain LangChain chain and prints its decision graph. With `DRYDOCK_TOKEN` set, it also records the run. */
import { RunnableLambda } from '@langchain/core/runnables';
import { tool } from '@langchain/core/tools';
import { z } from 'zod';
import { paths } from '@/lib/api/paths';
import { Client } from '@/lib/sdk/client';
import { analyzeRun, DrydockCallbackHandler, reportLines } from '@/lib/sdk/langchain';

const BUDGET = 5000;

const fetchBudget = RunnableLambda.from(({ amount }: { amount: number }) => ({ amount, budget: BUDGET }));
const approvePayment = tool(({ amount, budget }) => amount <= budget, {
  name: 'approve_payment',
  description: 'Says whether the budget covers the amount.',
  schema: z.object({ amount: z.number(), budget: z.number() }),
});
const recordLedger = RunnableLambda.from((approved: unknown) => ({ approved, paid: approved }));

const chain = fetchBudget
  .withConfig({ runName: 'fetch_budget' })
  .pipe(approvePayment)
  .pipe(recordLedger.withConfig({ runName: 'record_ledger' }))
  .withConfig({ runName: 'payment_chain' });

const client = process.env.DRYDOCK_TOKEN ? new Client({ retryMs: 2000 }) : undefined;
const handler = new DrydockCallbackHandler({ client });
const result = await chain.invoke({ amount: 4200 }, { callbacks: [handler] });

console.log(`Result: ${JSON.stringify(result)}\n`);
console.log(reportLines(analyzeRun(handler)).join('\n'));
const { run, problem } = await handler.flush();
if (run && !problem) console.log(`\nRecorded at ${client?.url}${paths.graph(run)}`);
