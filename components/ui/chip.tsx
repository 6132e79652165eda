'use client';
import { type ComponentProps, type ReactNode, useEffect, useRef } from 'react';

/** One of a row of filters. In a row that scrolls sideways, the pressed one is brought into view. */
export function Chip({ pressed, ...rest }: ComponentProps<'button'> & { pressed: boolean }): ReactNode {
  const chip = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (pressed) chip.current?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [pressed]);
  return (
    <button
      ref={chip}
      type="button"
      aria-pressed={pressed}
      className="flex h-11 shrink-0 scroll-mx-4 items-center gap-1.5 rounded-md border bg-surface px-3 text-sm font-medium whitespace-nowrap hover:border-line-strong aria-pressed:border-ink aria-pressed:bg-sunken sm:h-8 sm:px-2.5"
      {...rest}
    />
  );
}
