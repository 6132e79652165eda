/** The three ways to loop. Each keeps its counters in the channel, where they survive a restart. */
import { defineLoop, type Loop } from 'drydock/workflow';

type Say = (line: string) => void;

/** Two tasks wired in a circle, until one of them terminates. */
export const staticCycle = (say: Say): Loop =>
  defineLoop({
    name: 'agent_loop',
    start: 'agent',
    tasks: {
      agent: {
        next: ['tool'],
        run({ cycle, channel, terminate }) {
          say(`[iter ${cycle}] agent: thinking...`);
          if (channel.get('tool_calls', 0) < 2) return `thought_${cycle}`;
          say(`[iter ${cycle}] agent: condition met → terminate`);
          terminate('budget exhausted');
          return 'final_answer';
        },
      },
      tool: {
        next: ['agent'],
        run({ cycle, channel }) {
          const step = channel.atomicAdd('tool_calls');
          say(`[iter ${cycle}] tool:  running tool (step=${step})`);
          return `tool_result_${step}`;
        },
      },
    },
  });

/** No wiring: each task says where to go. */
export const jumps = (say: Say, threshold = 0.75): Loop =>
  defineLoop({
    name: 'loop_with_goto',
    start: 'agent',
    tasks: {
      agent: {
        maxCycles: 5,
        run({ cycle, maxCycles, channel, goto }) {
          const score = channel.atomicAdd('score', 0.2);
          say(`[cycle ${cycle}/${maxCycles}] agent: reflecting... (score=${score.toFixed(1)})`);
          if (score < threshold) return goto('tool');
          say(`[cycle ${cycle}/${maxCycles}] agent: quality threshold reached — done`);
          channel.set('final_score', score);
          return `final_answer (score=${score.toFixed(1)})`;
        },
      },
      tool: {
        run({ cycle, goto }) {
          say(`           tool:  executing action (call #${cycle})`);
          goto('agent');
        },
      },
    },
  });

/** One task that runs itself again, handing on its work. Its successor runs once, after the last pass. */
export const selfIteration = (say: Say, threshold = 0.85): Loop =>
  defineLoop({
    name: 'self_refine',
    start: 'refine',
    tasks: {
      refine: {
        maxCycles: 5,
        next: ['publish'],
        run({ cycle, maxCycles, channel, canIterate, nextIteration }, before?: { score: number }) {
          const [draft, score] = [`draft_v${cycle}`, (before?.score ?? 0.1) + 0.2];
          const pass = `[iter ${cycle}/${maxCycles}]`;
          say(`${pass} refining... (${draft}, score=${score.toFixed(1)})`);
          if (score < threshold && canIterate()) return nextIteration({ draft, score });
          say(`${pass} ${score < threshold ? 'budget exhausted' : 'quality threshold reached'} — accepting ${draft}`);
          channel.set('result', draft);
        },
      },
      publish: {
        run({ channel }) {
          say(`[publish] publishing ${channel.get('result')}`);
          channel.set('published', channel.get('result'));
        },
      },
    },
  });
