import { type ReactNode, useEffect, useRef } from 'react';

/** Scrolls to its content when that appears, by no more than it takes. It is for the answer to what someone just did. */
export function InView({ when = true, children }: { when?: boolean; children: ReactNode }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => void (when && box.current?.scrollIntoView({ block: 'nearest' })), [when]);
  return (
    <div ref={box} className="flex scroll-mt-16 scroll-mb-20 flex-col gap-4">
      {children}
    </div>
  );
}
