/** Plain markup, because every page carries whatever script this one needs. */

import type { ReactNode } from 'react';
import { withBase } from '@/lib/api/base-path';
import { paths } from '@/lib/api/paths';

export default function NotFound(): ReactNode {
  return (
    <div className="px-6 py-20 text-center">
      <h1 className="text-lg font-semibold">Nothing is at this address</h1>
      <p className="mt-1 text-muted">The link may be cut short, or come from another Drydock.</p>
      <a href={withBase(paths.runs())} className="link mt-2 inline-block py-3 font-medium">
        See all runs
      </a>
    </div>
  );
}
