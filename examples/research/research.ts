/** One job twice: as a workflow whose steps the code fixes, and as a contract whose body a model writes. */
import { type AppOptions, defineTool, defineWorkflow, type Model } from 'drydock/workflow';
import { z } from 'zod';

const input = z.object({
  topic: z.string(),
  angles: z.array(z.string()).default(['overview', 'risks', 'recent developments']),
});

const heading = (angle: string): string => angle.replace(/(^|\s)\p{L}/gu, (start) => start.toUpperCase());

export const research = defineWorkflow({
  name: 'research',
  description: 'Search several angles of a topic at once, and write a brief.',
  input,
  output: z.string(),
  maxConcurrency: 4,
  async run(context, { topic, angles }) {
    context.phase('gather');
    const findings = await context.parallel(
      angles.map((angle) => (branch) => branch.tool('web_search', { query: `${topic} ${angle}` })),
    );
    context.phase('synthesize');
    return [
      `# Research brief: ${topic}\n`,
      ...angles.map((angle, at) => `## ${heading(angle)}\n${findings[at]}\n`),
    ].join('\n');
  },
});

export const researchAuto = defineWorkflow({
  name: 'research_auto',
  mode: 'llm_authored',
  description: 'Search each angle of the topic, and give a Markdown brief with one section for each.',
  input,
  output: z.string(),
  usesTools: ['web_search'],
  timeoutMs: 60_000,
});

export type Search = (query: string) => string | Promise<string>;

/** Stands in for a search engine, so that the example needs no network. */
export const offlineSearch: Search = (query) => `R:${query}`;

/** Stands in for a model that is asked to write `research_auto`. */
export const scriptedAuthor: Model = () => `\`\`\`js
const sections = [];
for (const angle of inp.angles) sections.push('## ' + angle + '\\n' + await tools.webSearch({ query: inp.topic + ' ' + angle }));
await tools.output({ result: ['# ' + inp.topic, ...sections].join('\\n\\n') + '\\n' });
\`\`\``;

export function researchApp(search: Search, model: Model): AppOptions {
  const webSearch = defineTool({
    name: 'web_search',
    description: 'Search the web.',
    effect: 'read',
    input: z.object({ query: z.string() }),
    output: z.string(),
    run: ({ query }) => search(query),
  });
  return {
    tools: [webSearch],
    workflows: [research, researchAuto],
    model,
    roles: { analyst: { tools: ['*'], workflows: ['research', 'research_auto'] }, reader: { tools: ['web_search'] } },
    defaultRole: 'analyst',
  };
}
