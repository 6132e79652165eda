'use client';
/** Plain markup, because every page carries whatever script this one needs. */
import type { ReactNode } from 'react';

export default function PageError(): ReactNode {
  return (
    <div role="alert" className="px-6 py-20 text-center">
      <h1 className="text-lg font-semibold text-danger">This page could not be shown</h1>
      <p className="mt-1 text-muted">
        If reloading does not help, the server’s log or the browser’s console has the cause.
      </p>
      <button type="button" className="link mt-2 py-3 font-medium" onClick={() => location.reload()}>
        Reload
      </button>
    </div>
  );
}
