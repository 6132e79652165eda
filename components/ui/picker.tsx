import type { ComponentProps, ReactNode } from 'react';
import { useHydrated } from '@/lib/client/use-hydrated';
import { classes } from './classes';

/** The frame of a compact filter control. It is marked while `set`. */
export function filterControl(set: boolean): string {
  return classes(
    'h-11 min-w-0 rounded-md border px-2 text-lg hover:border-line-strong sm:h-8 sm:text-sm',
    set ? 'border-ink bg-sunken font-medium' : 'bg-surface text-muted',
  );
}

interface PickerProps extends Omit<ComponentProps<'select'>, 'value' | 'onChange'> {
  label: string;
  /** The choice of nothing. */
  any: string;
  value: string | null;
  options: readonly (readonly [value: string, label: string])[];
  onPick: (value: string | null) => void;
}

/** A filter's choices. One that came from the address is offered even if it is not among them. */
export function Picker({ label, any, value, options, onPick, className, ...rest }: PickerProps): ReactNode {
  const offered = value === null || options.some(([known]) => known === value) ? options : [[value, value], ...options];
  return (
    <select
      aria-label={label}
      disabled={!useHydrated()}
      value={value ?? ''}
      onChange={(event) => onPick(event.target.value || null)}
      className={classes(filterControl(value !== null), 'truncate', className)}
      {...rest}
    >
      <option value="">{any}</option>
      {offered.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}
