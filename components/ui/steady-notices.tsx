'use client';
/**
 * A place for notices that come and go while someone reads what is below. Those that a page opens with stand in it, and
 * keep their room when they end. Those that come later float over the page, until the reader puts them in their place.
 */
import { ArrowUpToLine } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { Button } from './button';

interface SteadyNoticesProps {
  label: string;
  /** Whether `children` say anything now. */
  any: boolean;
  /** Fills the room of notices that have ended. */
  ended: ReactNode;
  children: ReactNode;
}

export function SteadyNotices({ label, any, ended, children }: SteadyNoticesProps): ReactNode {
  const [inPlace, setInPlace] = useState(any);
  const room = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const box = room.current;
    if (!inPlace || !box) return;
    let width: number;
    const observer = new ResizeObserver(() => {
      if (box.offsetWidth !== width) box.style.minHeight = '';
      width = box.offsetWidth;
      box.style.minHeight = `${box.getBoundingClientRect().height}px`;
    });
    observer.observe(box);
    return () => observer.disconnect();
  }, [inPlace]);

  if (inPlace) {
    return (
      <section ref={room} aria-label={label} className="flex shrink-0 flex-col gap-4 *:grow">
        {any ? children : ended}
      </section>
    );
  }
  return (
    <div aria-live="polite" className="fixed inset-x-2 bottom-2 z-9 sm:right-6 sm:bottom-6 sm:left-auto sm:w-md">
      {any && (
        <section
          aria-label={label}
          className="card flex flex-col gap-1 border-line-strong p-1 shadow-[0_4px_32px_#0004]"
        >
          <div className="flex items-center justify-between pl-3.5">
            <span className="caption">Since you opened this page</span>
            <Button variant="ghost" size="sm" onClick={() => setInPlace(true)}>
              <ArrowUpToLine />
              Move to the top
            </Button>
          </div>
          {children}
        </section>
      )}
    </div>
  );
}
