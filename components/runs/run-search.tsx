'use client';
/** A search box whose results are chosen with the arrow keys, without leaving it. */
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useId, useState } from 'react';
import { VisibleText } from '@/components/payload/visible-text';
import { SearchBox } from '@/components/ui/search-box';
import { QueryError } from '@/components/ui/states';
import type { RunItem } from '@/lib/api/runs/runs';
import { useRunList } from '@/lib/client/runs/runs';
import { FoundText } from './found-text';
import { Headline } from './headline';
import { StateBadge } from './state-badge';

const SHOWN = 7;

interface RunSearchProps {
  onChoose: (run: RunItem) => void;
  /** Offers the whole list as the last choice. */
  onSeeAll?: (q: string) => void;
}

function RunChoice({ run }: { run: RunItem }): ReactNode {
  return (
    <>
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">
          <VisibleText text={run.name} />
        </span>
        <Headline run={run} clipped />
        <span className="block truncate text-muted">
          {run.found ? <FoundText {...run.found} /> : <VisibleText text={run.lastWords ?? ''} />}
        </span>
      </span>
      <StateBadge state={run.state} status={run.status} />
    </>
  );
}

export function RunSearch({ onChoose, onSeeAll }: RunSearchProps): ReactNode {
  const id = useId();
  const [q, setQ] = useState('');
  const [active, setActive] = useState(0);
  const [entered, setEntered] = useState(false);
  const query = useRunList({ q: q.trim() || null }, null, true);
  const runs = query.data?.runs ?? [];
  const choices = runs
    .slice(0, SHOWN)
    .map((run) => ({ key: run.id, choose: () => onChoose(run), label: <RunChoice run={run} /> }));
  if (onSeeAll && runs.length > 0)
    choices.push({
      key: 'all',
      choose: () => onSeeAll(q),
      label: <span className="text-muted">See all in the run list</span>,
    });

  // Enter may come before the results do, and must not open a result of the text before.
  const settled = !query.isPlaceholderData && !query.isPending;
  const chooseActive = useEffectEvent(() => {
    setEntered(false);
    choices[active]?.choose();
  });
  useEffect(() => void (entered && settled && chooseActive()), [entered, settled]);

  function onKeyDown(event: KeyboardEvent): void {
    const move = { ArrowDown: 1, ArrowUp: choices.length - 1, Enter: 0 }[event.key];
    if (move === undefined || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (event.key === 'Enter') setEntered(true);
    else setActive((active + move) % Math.max(choices.length, 1));
  }

  function search(text: string): void {
    if (text !== q) setActive(0);
    setQ(text);
  }

  return (
    <>
      <SearchBox
        label="Search all runs"
        placeholder="Order, thread, id or any text"
        className="h-11"
        // `showModal` looks for the attribute, which React's own prop does not set.
        ref={(input) => input?.setAttribute('autofocus', '')}
        role="combobox"
        aria-expanded={choices.length > 0}
        aria-controls={id}
        aria-activedescendant={choices[active] && `${id}-${active}`}
        value={q}
        onSearch={search}
        onKeyDown={onKeyDown}
      />
      <QueryError query={query} label="the results" />
      <div className="-mx-2 -mt-2 h-104 max-h-[55dvh]">
        <div
          id={id}
          role="listbox"
          aria-label={q ? 'Results' : 'Recent runs'}
          hidden={choices.length === 0}
          className="max-h-full overflow-y-auto"
        >
          {choices.map(({ key, choose, label }, at) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the keys are heard by the search box, which keeps the focus
            <div
              key={key}
              id={`${id}-${at}`}
              ref={(option) => void (at === active && option?.scrollIntoView({ block: 'nearest' }))}
              role="option"
              tabIndex={-1}
              aria-selected={at === active}
              onClick={choose}
              className="flex min-h-11 cursor-pointer items-center gap-3 rounded-md px-2 py-1.5 text-sm hover:bg-page aria-selected:bg-sunken"
            >
              {label}
            </div>
          ))}
        </div>
        {query.data && runs.length === 0 && (
          <p role="status" className="p-8 text-center text-muted">
            {q ? 'No run matches. Search finds whole words.' : 'No runs yet.'}
          </p>
        )}
      </div>
    </>
  );
}
