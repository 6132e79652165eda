'use client';
/** What a list shows in place of rows. A failed query never looks like an empty one. */
import type { UseQueryResult } from '@tanstack/react-query';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button';
import { classes } from './classes';
import { Notice } from './notice';
import { RelativeTime } from './time';

const WIDTHS = ['w-2/5', 'w-3/5', 'w-1/3', 'w-1/2'];

export function Loading({ label }: { label: string }): ReactNode {
  return (
    <div role="status" aria-label={`Loading ${label}`} className="flex flex-col gap-5 p-4 motion-safe:animate-pulse">
      {WIDTHS.map((width) => (
        <div key={width} className={`h-3.5 rounded bg-line ${width}`} />
      ))}
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** It is not inside a card, and draws its own. */
  card?: boolean;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, card, children }: EmptyProps): ReactNode {
  return (
    <div className={classes('flex flex-col items-center px-6 py-14 text-center', card && 'card')}>
      <Icon className="mb-3 size-10 rounded-full bg-sunken p-2.5 text-muted" />
      <h2 className="text-lg font-semibold">{title}</h2>
      <div className="mt-1 max-w-md text-muted">{children}</div>
    </div>
  );
}

type Query<Data> = Pick<UseQueryResult<Data>, 'data' | 'error' | 'dataUpdatedAt' | 'isFetching'> & {
  refetch: () => unknown;
};

/** Nothing while the query is well; otherwise its error and the age of what is still on screen. */
export function QueryError({ query, label }: { query: Query<unknown>; label: string }): ReactNode {
  if (!query.error) return null;
  const retry = (
    <Button size="sm" busy={query.isFetching} onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return (
    <Notice tone="danger" title={`Could not ${query.data === undefined ? 'load' : 'refresh'} ${label}`} action={retry}>
      {query.error.message}
      {query.dataUpdatedAt > 0 && (
        <p>
          Last loaded <RelativeTime at={query.dataUpdatedAt} />.
        </p>
      )}
    </Notice>
  );
}

interface LoadedProps<Data> {
  query: Query<Data>;
  /** Completes "Could not load …". */
  label: string;
  children: (data: Data) => ReactNode;
}

/** The data once there is some, under the error if its last refresh failed. */
export function Loaded<Data>({ query, label, children }: LoadedProps<Data>): ReactNode {
  return (
    <>
      <QueryError query={query} label={label} />
      {query.data !== undefined ? children(query.data) : !query.error && <Loading label={label} />}
    </>
  );
}
