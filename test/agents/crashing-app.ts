/** The app that the crash tests kill. Its effects are lines in a file, outside any log. */
import { appendFileSync } from 'node:fs';
import { z } from 'zod';
import { jumps, selfIteration, staticCycle } from '@/examples/loops/loops';
import { offlineSearch, researchApp, scriptedAuthor } from '@/examples/research/research';
import { createApp, defineLoop, defineTool, defineWorkflow } from '@/lib/sdk/workflow';

/** A write for which `hangs` is true takes effect and never returns. */
export function crashingApp(journal: string, client?, hangs = (_n: number) => false) {
  const did = (effect) => appendFileSync(journal, `${effect}\n`);
  const base = researchApp(
    (query) => did(`search ${query}`) ?? offlineSearch(query),
    (request) => did('author') ?? scriptedAuthor(request),
  );
  const send = defineTool({
    name: 'send',
    input: z.object({ n: z.number() }),
    output: z.object({ receipt: z.string() }),
    run: ({ n }) =>
      did(`send ${n}`) ?? (hangs(n) ? new Promise(() => setInterval(() => {}, 1000)) : { receipt: `r${n}` }),
  });
  const six = defineWorkflow({
    name: 'six',
    maxConcurrency: 3,
    run: (context) => context.parallel([1, 2, 3, 4, 5, 6].map((n) => (branch) => branch.tool(send, { n }))),
  });
  const five = defineLoop({
    name: 'five',
    start: 'pay',
    tasks: {
      pay: {
        maxCycles: 5,
        async run({ tool, cycle, canIterate, nextIteration }) {
          await tool(send, { n: cycle });
          if (canIterate()) nextIteration();
        },
      },
    },
  });
  const dice = defineWorkflow({ name: 'dice', mode: 'llm_authored', description: 'Roll.', usesTools: ['web_search'] });
  const model = (request) =>
    request.prompt.includes('Roll.')
      ? (did('author') ??
        'const roll = Math.random() + " " + new Date().getTime() + Date.now(); for (const n of "12") await tools.webSearch({ query: roll + n }); roll')
      : base.model(request);
  const loops = [staticCycle, jumps, selfIteration].map((loop) => loop(() => {}));
  return createApp({ ...base, client, model, roles: {}, workflows: [...base.workflows, ...loops, six, five, dice] });
}

if (process.env.CRASHING_APP) {
  const { journal, name, id, hangs = [] } = JSON.parse(process.env.CRASHING_APP);
  const app = crashingApp(journal, undefined, (n) => hangs.includes(n));
  await app.run(app.registry.workflows.get(name), { topic: 'x' }, { id });
}
