'use client';
import { Search } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { useTyped } from '@/lib/client/use-typed';
import { classes } from './classes';

interface SearchBoxProps extends Omit<ComponentProps<'input'>, 'value' | 'onChange'> {
  label: string;
  value: string;
  /** Called once the typing pauses, and at once on Enter. */
  onSearch: (text: string) => void;
  /** The key that focuses it. */
  hotkey?: string;
}

export function SearchBox({
  label,
  value,
  onSearch,
  hotkey,
  className,
  onKeyDown,
  ...rest
}: SearchBoxProps): ReactNode {
  const [typed, setTyped] = useTyped(value, onSearch, 150);
  return (
    <div className={classes('relative min-w-0', className)}>
      <Search className="pointer-events-none absolute top-1/2 left-2.5 size-4 -translate-y-1/2 text-muted" />
      <input
        type="search"
        aria-label={label}
        aria-keyshortcuts={hotkey}
        autoCapitalize="off"
        autoComplete="off"
        spellCheck={false}
        maxLength={200}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === 'Enter') onSearch(typed);
          onKeyDown?.(event);
        }}
        className="peer size-full rounded-md border border-line-strong bg-surface pr-2 pl-8.5 text-lg -outline-offset-1 placeholder:text-muted sm:text-base"
        {...rest}
      />
      {hotkey && !typed && (
        <kbd className="key absolute top-1/2 right-2 -translate-y-1/2 peer-focus:hidden max-sm:hidden">{hotkey}</kbd>
      )}
    </div>
  );
}
