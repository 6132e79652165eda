/** Places steps in layers from top to bottom, each below whatever it rests on or ran after. */
import { Graph, layout } from '@dagrejs/dagre';

export const NODE = { width: 264, height: 52 };

interface Point {
  x: number;
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  /** A step's top left corner. */
  cornerOf(idx: number): Point;
  /** SVG path data, from the earlier step to the later. */
  pathOf(earlier: number, later: number): string;
}

/** Straight at both ends, with each bend rounded. */
function rounded(points: readonly Point[]): string {
  return points
    .map(({ x, y }, at) => {
      const next = points[at + 1];
      if (at === 0 || !next) return `${at === 0 ? 'M' : 'L'}${x},${y}`;
      return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
    })
    .join('');
}

export function layOut(steps: readonly number[], links: readonly (readonly [number, number])[]): Layout {
  const graph = new Graph();
  graph.setGraph({ nodesep: 24, edgesep: 28, ranksep: 44, marginx: 16, marginy: 20 });
  for (const idx of steps) graph.setNode(`${idx}`, { ...NODE });
  // Links between neighbours weigh more, which keeps a run's main line straight.
  for (const [earlier, later] of links)
    graph.setEdge(`${earlier}`, `${later}`, { weight: later - earlier === 1 ? 8 : 1 });
  layout(graph);
  const pointsOf = (earlier: number, later: number): Point[] => graph.edge(`${earlier}`, `${later}`).points;
  // The library's own width leaves out edges that swing wide of every step.
  const xs = links.flatMap((link) => pointsOf(...link).map(({ x }) => x + 16));
  return {
    width: Math.max(graph.graph().width, ...xs),
    height: graph.graph().height,
    cornerOf(idx) {
      const { x, y } = graph.node(`${idx}`);
      return { x: x - NODE.width / 2, y: y - NODE.height / 2 };
    },
    pathOf: (earlier, later) => rounded(pointsOf(earlier, later)),
  };
}
