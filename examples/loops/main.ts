/** Runs the three loops. Give an id, and running it again with that id goes on where it stopped. */
import { randomUUID } from 'node:crypto';
import { createApp, type Loop, type LoopState } from 'drydock/workflow';
import { jumps, selfIteration, staticCycle } from './loops';

const DEMOS: [title: string, loop: Loop, closing: (state: LoopState) => string][] = [
  [
    'Agent Loop',
    staticCycle(console.log),
    ({ cycles }) => `Loop finished. Agent calls: ${cycles.agent}, Tool calls: ${cycles.tool}`,
  ],
  [
    'Dynamic Jump Loop',
    jumps(console.log),
    ({ cycles, channel }) =>
      `Dynamic jump loop finished after ${cycles.agent} cycles. Final score: ${Number(channel.final_score).toFixed(1)}`,
  ],
  [
    'Self-Refinement Loop',
    selfIteration(console.log),
    ({ cycles, channel }) =>
      `Self-refinement finished after ${cycles.refine} iterations. Published: ${channel.published}`,
  ],
];

const app = createApp({ workflows: DEMOS.map(([, loop]) => loop) });
const id = process.argv[2] ?? randomUUID();
for (const [at, [title, loop, closing]] of DEMOS.entries()) {
  console.log(`${at > 0 ? '\n' : ''}=== ${title} Demo ===\n`);
  const outcome = await app.run(loop, undefined, { id: `${id}/${loop.name}` });
  if (outcome.status !== 'completed' || !outcome.state) throw new Error(`${loop.name} is ${outcome.status}`);
  console.log(`\n${closing(outcome.state)}`);
}
