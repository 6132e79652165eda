/** Which steps to read first, and what the scores do not say. */
import type { ReactNode } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { Badge } from '@/components/ui/badge';
import type { GraphView } from '@/lib/api/runs/graph-answers';
import { formatCount } from '@/lib/client/format';
import { percent } from '@/lib/domain/runs/graph/caveats';
import type { Select } from './canvas';
import { nameOf, placeOf } from './words';

export function Ranking({ view, onSelect }: { view: GraphView; onSelect: Select }): ReactNode {
  const { n, ranking, keystone, topToolCall, withheld } = view;
  return (
    <section aria-label="Ranking" className="card shrink-0 overflow-hidden">
      <header className="border-b px-4 py-2.5 text-sm">
        <h2 className="font-semibold">{keystone ? 'Read these first' : 'Not ranked'}</h2>
        <p className="text-muted">{withheld ?? 'A score is the share of the other steps that rest on this one.'}</p>
      </header>
      <ol>
        {ranking.map((node) => (
          <li key={node.idx}>
            <button
              type="button"
              aria-pressed={node.standing === 'selected'}
              className="flex min-h-11 w-full items-center gap-2 px-4 text-left text-sm -outline-offset-2 hover:bg-sunken aria-pressed:bg-sunken sm:min-h-8"
              onClick={() => onSelect(node)}
            >
              <span className="flex min-w-0 flex-1 items-baseline gap-1">
                <span className="truncate font-medium">
                  <VisibleText text={nameOf(node)} />
                </span>{' '}
                <span className="max-w-1/2 shrink-0 truncate text-xs text-muted">{placeOf(node)}</span>
              </span>
              {node.idx === keystone?.idx ? (
                <Badge tone="info">Keystone</Badge>
              ) : (
                node.idx === topToolCall?.idx && <Badge>Top tool</Badge>
              )}
              {node.score !== null && (
                <span className="h-1.5 w-10 shrink-0 rounded-full bg-line">
                  <span className="block h-full rounded-full bg-muted" style={{ width: `${100 * node.score}%` }} />
                </span>
              )}
              <span className={node.score === null ? 'text-xs text-muted' : 'font-mono text-xs'}>
                {node.score?.toFixed(3) ?? 'Withheld'}
              </span>
            </button>
          </li>
        ))}
      </ol>
      {n > ranking.length && (
        <p className="border-t px-4 py-2 text-xs text-muted">And {formatCount(n - ranking.length)} more.</p>
      )}
    </section>
  );
}

export function Caveats({ view: { n, coverage, notes, withheld } }: { view: GraphView }): ReactNode {
  return (
    <section aria-label="How to read this" className="flex shrink-0 flex-col gap-1.5 px-1 text-sm">
      <h2 className="font-semibold">How to read this</h2>
      <p>
        Steps {formatCount(n)} · edges {formatCount(coverage.edges)} · {percent(coverage.observedFraction)} observed ·
        density {coverage.rho.toFixed(3)}
      </p>
      <ul className="flex list-disc flex-col gap-1 pl-4 text-muted">
        {notes.map((note) => note !== withheld && <li key={note}>{note}</li>)}
      </ul>
    </section>
  );
}
