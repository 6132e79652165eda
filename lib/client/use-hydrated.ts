import { useSyncExternalStore } from 'react';

const never = (): (() => void) => () => {};

/** Before hydration a choice is lost, and a browser would submit a form by itself and put a password in the address. */
export function useHydrated(): boolean {
  return useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
}
