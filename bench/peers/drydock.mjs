/** The workloads on Drydock's built SDK. In `chain` and `fanOut` the tool is a write, so its intent is on disk before it runs. */
import { createApp, defineTool, defineWorkflow } from '../../dist/sdk/workflow.js';
import { double, serve } from './serve.mjs';

const tool = defineTool({ name: 'double', effect: 'write', run: double });
const read = defineTool({ name: 'look', effect: 'read', run: double });
const model = async ({ prompt }) => String(await double(Number(prompt)));

const chainOf = (name, step) =>
  defineWorkflow({
    name,
    maxSteps: 100_000,
    async run(context, size) {
      const results = [];
      for (let at = 0; at < size; at++) results.push(await step(context, at));
      return results;
    },
  });

const workflows = {
  chain: chainOf('chain', (context, at) => context.tool(tool, at)),
  reads: chainOf('reads', (context, at) => context.tool(read, at)),
  models: chainOf('models', (context, at) => context.llm(String(at)).then(Number)),
  fanOut: defineWorkflow({
    name: 'fan_out',
    maxConcurrency: Number(process.env.WIDTH),
    run: (context, size) =>
      context.parallel(Array.from({ length: size }, (_, at) => (branch) => branch.tool(tool, at))),
  }),
};

const app = createApp({ tools: [tool, read], model, workflows: Object.values(workflows) });
serve(async (workload, size, id) => (await app.run(workflows[workload], size, { id })).output);
