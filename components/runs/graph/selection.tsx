/** The selected step with its edges, or the selected edge with the value at each end. */

import { ArrowLeft, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { PayloadView } from '@/components/payload/payload-view';
import { VisibleText } from '@/components/payload/visible-text';
import { WriteInFull } from '@/components/runs/write-line';
import { Button } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { Loaded } from '@/components/ui/states';
import { graphPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import type { Payload } from '@/lib/api/payload';
import type { GraphNode, GraphView } from '@/lib/api/runs/graph-answers';
import { formatCount } from '@/lib/client/format';
import { useApi } from '@/lib/client/use-api';
import type { Edge } from '@/lib/domain/runs/graph/shapes';
import { pathWords } from '@/lib/json/path';
import { LineSample, type Select } from './canvas';
import { GRADE_LOOKS, nameOf, placeOf, RELATION_WORDS, ROLE_LOOKS } from './words';

interface SelectionProps {
  id: string;
  view: GraphView;
  step: GraphNode;
  edge: Edge | undefined;
  onSelect: Select;
}

const nodeAt = ({ nodes, direct }: GraphView, idx: number): GraphNode =>
  [...nodes, ...(direct?.nodes ?? [])].find((node) => node.idx === idx) as GraphNode;

function TimelineLink({ node, children }: { node: GraphNode; children: ReactNode }): ReactNode {
  return (
    <Link href={paths.run(node.run, { seq: node.seq })} className="link">
      {children}
    </Link>
  );
}

function End({
  side,
  node,
  path,
  payload,
}: {
  side: string;
  node: GraphNode;
  path?: string;
  payload?: Payload;
}): ReactNode {
  return (
    <div className="flex flex-col gap-1">
      <p className="text-muted wrap-anywhere">
        {side} <VisibleText text={nameOf(node)} />,{' '}
        <TimelineLink node={node}>{placeOf(node).replace('S', 's')}</TimelineLink>
        {!payload && ': not recorded.'}
      </p>
      {payload && <PayloadView label={pathWords(path ?? '') || 'Whole value'} payload={payload} />}
    </div>
  );
}

function EdgeDetail({ id, view, step, edge }: SelectionProps & { edge: Edge }): ReactNode {
  const query = useApi(graphPaths.edge(id, edge.consumer, edge.source));
  return (
    <>
      <p className="text-muted">{GRADE_LOOKS[edge.grade].meaning}</p>
      <Loaded query={query} label="this edge">
        {({ evidence }) =>
          evidence.map(({ relation, from, to, output, input, byOperator }) => (
            <div key={`${relation}${to}`} className="flex flex-col gap-2">
              <h3 className="font-medium">
                {RELATION_WORDS[relation]}
                {byOperator && ', from a result that a person entered'}
              </h3>
              <End side="Out of" node={nodeAt(view, edge.source)} path={from} payload={output} />
              <End side="Into" node={step} path={to} payload={input} />
            </div>
          ))
        }
      </Loaded>
    </>
  );
}

function StepDetail({ view, step, onSelect }: SelectionProps): ReactNode {
  const sides = [
    { title: 'Steps that it rests on', side: 'sources', own: 'consumer', other: 'source' },
    { title: 'Steps that rest on it', side: 'dependants', own: 'source', other: 'consumer' },
  ] as const;
  return (
    <>
      <p className="text-muted">
        {ROLE_LOOKS[step.role].label}
        {!step.write && step.error && `, failed (${step.error.type})`}
        {!step.write && step.status === 'pending' && ', with no result yet'} ·{' '}
        <TimelineLink node={step}>Open in the timeline</TimelineLink>
      </p>
      {step.write && (
        <div>
          <WriteInFull write={step.write} />
        </div>
      )}
      {sides.map(({ title, side, own, other }) => (
        <div key={title}>
          <h3 className="caption">
            {title}:{' '}
            {view.selected?.[side] ? `${formatCount(view.selected[side])}. Directly:` : 'none that the log shows'}
          </h3>
          {view.direct?.edges
            .filter((edge) => edge[own] === step.idx)
            .map((edge) => (
              <button
                key={edge[other]}
                type="button"
                className="-mx-2 flex w-[calc(100%+1rem)] items-center gap-2.5 rounded px-2 py-1 text-left hover:bg-sunken"
                onClick={() => onSelect(nodeAt(view, edge.consumer), edge.source)}
              >
                <LineSample grade={edge.grade} />
                <span className="min-w-0 wrap-anywhere">
                  <VisibleText text={nameOf(nodeAt(view, edge[other]))} />{' '}
                  <span className="text-xs text-muted">{placeOf(nodeAt(view, edge[other]))}</span>
                  <span className="block text-xs text-muted">
                    {[
                      GRADE_LOOKS[edge.grade].label,
                      ...new Set(edge.evidence.map(({ relation }) => RELATION_WORDS[relation])),
                    ].join(' · ')}
                  </span>
                </span>
              </button>
            ))}
          {!!view.direct?.omitted[side] && (
            <p className="py-1 text-muted">And {formatCount(view.direct.omitted[side])} more.</p>
          )}
        </div>
      ))}
    </>
  );
}

export function Selection(props: SelectionProps): ReactNode {
  const { step, edge, onSelect } = props;
  return (
    <section
      aria-label={edge ? 'Selected edge' : 'Selected step'}
      className="card flex shrink-0 flex-col text-sm max-lg:fixed max-lg:inset-x-0 max-lg:bottom-0 max-lg:z-10 max-lg:max-h-[45dvh] max-lg:rounded-b-none max-lg:border-line-strong max-lg:shadow-[0_-8px_32px_#0004]"
    >
      <header className="flex h-12 shrink-0 items-center gap-2 border-b pr-1 pl-4 sm:h-10">
        {edge && (
          <Button
            variant="ghost"
            size="icon"
            className="-ml-3"
            aria-label="Back to the step"
            onClick={() => onSelect(step)}
          >
            <ArrowLeft />
          </Button>
        )}
        <h2 className="flex-1 truncate font-semibold">
          <VisibleText text={edge ? `${GRADE_LOOKS[edge.grade].label} edge` : `${placeOf(step)} · ${nameOf(step)}`} />
        </h2>
        <Button variant="ghost" size="icon" aria-label="Clear the selection" onClick={() => onSelect(null)}>
          <X />
        </Button>
      </header>
      <div className="flex flex-col gap-3 overflow-y-auto px-4 py-3 *:shrink-0">
        {edge ? <EdgeDetail {...props} edge={edge} /> : <StepDetail {...props} />}
      </div>
    </section>
  );
}
