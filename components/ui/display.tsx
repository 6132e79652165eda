'use client';
/** The theme, the one time zone and the clock that every time on a page is shown by. */
import { createContext, type ReactNode, use, useMemo, useState, useSyncExternalStore } from 'react';
import { type Preferences, savePreferences } from '@/lib/client/preferences';

interface Display {
  preferences: Preferences;
  change: (changed: Partial<Preferences>) => void;
  renderedAt: number;
}

const DisplayContext = createContext<Display | undefined>(undefined);

export interface DisplayProviderProps {
  preferences: Preferences;
  /** The server's clock when it drew the page, so that hydration prints the same ages. */
  renderedAt: number;
  children: ReactNode;
}

export function DisplayProvider({ preferences: initial, renderedAt, children }: DisplayProviderProps): ReactNode {
  const [preferences, setPreferences] = useState(initial);
  const display = useMemo(() => {
    const change = (changed: Partial<Preferences>): void => {
      savePreferences({ ...preferences, ...changed });
      setPreferences({ ...preferences, ...changed });
    };
    return { preferences, change, renderedAt };
  }, [preferences, renderedAt]);
  return <DisplayContext value={display}>{children}</DisplayContext>;
}

export function useDisplay(): Display {
  const display = use(DisplayContext);
  if (!display) throw new Error('useDisplay needs a DisplayProvider above it');
  return display;
}

const never = (): (() => void) => () => {};
let browserZone: string | undefined;

function localZone(): string {
  browserZone ??= Intl.DateTimeFormat().resolvedOptions().timeZone;
  return browserZone;
}

/** An IANA name. The server cannot know the browser's zone, so it prints UTC, labelled as such. */
export function useTimeZone(): string {
  const local = useSyncExternalStore(never, localZone, () => 'UTC');
  return useDisplay().preferences.zone === 'utc' ? 'UTC' : local;
}

const listeners = new Set<() => void>();
let ticker: ReturnType<typeof setInterval> | undefined;

function everySecond(listener: () => void): () => void {
  listeners.add(listener);
  ticker ??= setInterval(() => {
    for (const notify of listeners) notify();
  }, 1000);
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(ticker);
    ticker = undefined;
  };
}

/** Text that depends on the present moment. The caller renders again only when the text changes. */
export function useTimedText(textAt: (now: number) => string): string {
  const { renderedAt } = useDisplay();
  return useSyncExternalStore(
    everySecond,
    () => textAt(Date.now()),
    () => textAt(renderedAt),
  );
}
