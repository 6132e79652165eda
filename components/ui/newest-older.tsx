import type { ReactNode } from 'react';
import { Button } from './button';

interface NewestOlderProps<Cursor> {
  /** Where this page starts. The newest has none. */
  before: Cursor | null | undefined;
  next: Cursor | undefined;
  onNewest: () => void;
  onOlder: (before: Cursor) => void;
}

/** Turns the pages of a list that starts with its newest. */
export function NewestOlder<Cursor>({ before, next, onNewest, onOlder }: NewestOlderProps<Cursor>): ReactNode {
  return (
    <div className="flex justify-end gap-2">
      {before !== null && before !== undefined && (
        <Button size="sm" onClick={onNewest}>
          Newest
        </Button>
      )}
      {next !== undefined && (
        <Button size="sm" onClick={() => onOlder(next)}>
          Older
        </Button>
      )}
    </div>
  );
}
