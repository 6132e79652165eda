/** Both layers on one drawing. Steps are buttons over an SVG, so they take focus and scroll like anything else. */
import { type ReactNode, useMemo } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { isRemarkable, WriteMarks } from '@/components/runs/write-line';
import { classes } from '@/components/ui/classes';
import type { GraphNode, GraphView } from '@/lib/api/runs/graph-answers';
import { layOut, NODE } from '@/lib/client/runs/graph-layout';
import type { Grade } from '@/lib/domain/runs/graph/grades';
import type { Edge } from '@/lib/domain/runs/graph/shapes';
import { keyOf, useSteadyDrawing } from './use-steady-drawing';
import { GRADE_LOOKS, nameOf, placeOf, ROLE_LOOKS } from './words';

export type Select = (step: GraphNode | null, source?: number) => void;

const HANDOFF = 'stroke-line stroke-10';
const STANDINGS = {
  selected: 'border-ink bg-surface shadow-[0_0_0_1px_var(--color-ink)]',
  source: 'border-info bg-info-soft',
  dependant: 'border-fork bg-fork-soft',
};
const STANDING_WORDS = { selected: undefined, source: 'Source', dependant: 'Rests on it' };

export function LineSample({ grade }: { grade?: Grade }): ReactNode {
  return (
    <svg aria-hidden="true" className="h-3 w-8 shrink-0">
      <path
        d="M1,6H31"
        strokeLinecap={grade && 'round'}
        strokeDasharray={grade && GRADE_LOOKS[grade].dashes}
        className={grade ? 'stroke-ink stroke-2' : HANDOFF}
      />
    </svg>
  );
}

function StepFace({ node, keystone }: { node: GraphNode; keystone: boolean }): ReactNode {
  const { icon: Icon } = ROLE_LOOKS[node.role];
  const standing = node.standing && STANDING_WORDS[node.standing];
  return (
    <>
      <span className="flex w-full items-center gap-1.5 text-sm">
        <Icon className="size-3.5 shrink-0 text-muted" />
        <span className="flex-1 truncate font-medium">
          <VisibleText text={nameOf(node)} />
        </span>
        <span className="font-mono text-xs text-muted">{node.score?.toFixed(3)}</span>
      </span>
      <span className="flex w-full gap-1.5 text-xs whitespace-nowrap text-muted">
        <span className="flex-1 truncate">{placeOf(node)}</span>
        {node.write && isRemarkable(node.write) && (
          <span className="truncate font-medium">
            <WriteMarks write={node.write} terse />
          </span>
        )}
        {!node.write && node.status === 'error' && <span className="font-medium text-danger">Failed</span>}
        {!node.write && node.status === 'pending' && <span className="font-medium text-accent">Pending</span>}
        {keystone && <span className="font-medium text-ink">Keystone</span>}
        {standing && <span className={node.standing === 'source' ? 'text-info' : 'text-fork'}>{standing}</span>}
      </span>
    </>
  );
}

export function Canvas({
  view,
  edge: chosen,
  onSelect,
}: {
  view: GraphView;
  edge: Edge | undefined;
  onSelect: Select;
}): ReactNode {
  const { nodes, edges, handoffs, selected, focus } = view;
  const layout = useMemo(
    () =>
      layOut(
        nodes.map(({ idx }) => idx),
        [...handoffs, ...edges.map(({ source, consumer }) => [source, consumer] as const)],
      ),
    [nodes, edges, handoffs],
  );
  const byIdx = new Map(nodes.map((node) => [node.idx, node]));
  const { frame, drawing } = useSteadyDrawing(nodes, layout, focus);

  function toneOf(edge: Edge): string {
    const [above, below] = [byIdx.get(edge.source)?.standing, byIdx.get(edge.consumer)?.standing];
    if (edge === chosen) return 'text-ink';
    if (above === 'source' && below && below !== 'dependant') return 'text-info';
    if (below === 'dependant' && above && above !== 'source') return 'text-fork';
    return selected ? 'text-line-strong' : 'text-muted';
  }

  return (
    <div ref={frame} className="max-h-[60dvh] min-h-0 flex-1 overflow-auto [overflow-anchor:none] lg:max-h-none">
      <div className="mx-auto w-max">
        <div ref={drawing} className="relative" style={{ width: layout.width, height: layout.height }}>
          <svg aria-hidden="true" className="absolute size-full overflow-visible fill-none">
            {handoffs.map((link) => (
              <path key={`${link}`} d={layout.pathOf(...link)} className={HANDOFF} />
            ))}
            {edges.map((edge) => {
              const { source, consumer, grade } = edge;
              const [d, id] = [layout.pathOf(source, consumer), `edge-${consumer}-${source}`];
              return (
                // biome-ignore lint/a11y/noStaticElementInteractions: a keyboard reaches each edge in its step's panel
                <g
                  key={id}
                  data-edge={id}
                  className={classes('cursor-pointer hover:text-ink', toneOf(edge))}
                  onClick={() => onSelect(byIdx.get(consumer) ?? null, source)}
                >
                  <marker
                    id={id}
                    viewBox="0 0 10 10"
                    refX="9"
                    refY="5"
                    markerWidth="9"
                    markerHeight="9"
                    markerUnits="userSpaceOnUse"
                    orient="auto"
                  >
                    <path d="M0,0L10,5L0,10z" fill="currentColor" />
                  </marker>
                  <path d={d} stroke="transparent" strokeWidth={24} />
                  <path
                    d={d}
                    stroke="currentColor"
                    strokeWidth={edge === chosen ? 3 : 1.75}
                    strokeLinecap="round"
                    strokeDasharray={GRADE_LOOKS[grade].dashes}
                    markerEnd={`url(#${id})`}
                  />
                </g>
              );
            })}
          </svg>
          {nodes.map((node) => {
            const { x, y } = layout.cornerOf(node.idx);
            return (
              <button
                key={keyOf(node)}
                type="button"
                title={nameOf(node)}
                aria-pressed={node.standing === 'selected'}
                style={{ left: x, top: y, ...NODE }}
                className={classes(
                  'absolute flex flex-col justify-center gap-0.5 rounded-lg border px-2.5 text-left hover:border-ink',
                  node.standing
                    ? STANDINGS[node.standing]
                    : selected
                      ? 'bg-page text-muted'
                      : 'border-line-strong bg-surface',
                )}
                onClick={() => onSelect(node.standing === 'selected' && !chosen ? null : node)}
              >
                <StepFace node={node} keystone={node.idx === view.keystone?.idx} />
              </button>
            );
          })}
        </div>
      </div>
    </div>
  );
}
