/** The workloads on Drydock's built SDK. The tool is a write, so its intent is on disk before it runs. */
import { createApp, defineTool, defineWorkflow } from '../../dist/sdk/workflow.js';
import { double, serve } from './serve.mjs';

const tool = defineTool({ name: 'double', effect: 'write', run: double });

const workflows = {
  chain: defineWorkflow({
    name: 'chain',
    async run(context, size) {
      const results = [];
      for (let at = 0; at < size; at++) results.push(await context.tool(tool, at));
      return results;
    },
  }),
  fanOut: defineWorkflow({
    name: 'fan_out',
    maxConcurrency: Number(process.env.WIDTH),
    run: (context, size) =>
      context.parallel(Array.from({ length: size }, (_, at) => (branch) => branch.tool(tool, at))),
  }),
};

const app = createApp({ tools: [tool], workflows: Object.values(workflows) });
serve(async (workload, size, id) => (await app.run(workflows[workload], size, { id })).output);
