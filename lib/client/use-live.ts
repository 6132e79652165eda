import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useSyncExternalStore } from 'react';
import { withBase } from '@/lib/api/base-path';
import { api, at } from '@/lib/api/client';
import { follow } from './live-feed';
import { keyOf } from './query';

/** Lists refresh less often than one run, because a busy server changes some run all the time. */
const PAUSE_MS = { run: 40, all: 750 };

function onVisibility(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/**
 * Refreshes the queries at and below `path` whenever `run` changes, or with no `run`, when any does. Call it once per
 * page; a null `path` pauses it. A hidden tab lets go of its feed, since a browser allows a host only six connections.
 */
export function useLive(path: string | null, run?: string): void {
  const queryClient = useQueryClient();
  const visible = useSyncExternalStore(
    onVisibility,
    () => !document.hidden,
    () => true,
  );
  useEffect(() => {
    if (!visible || path === null) return;
    const refresh = (): Promise<void> => queryClient.invalidateQueries({ queryKey: keyOf(path) });
    const onCut = (): void => void queryClient.invalidateQueries({ queryKey: keyOf(at(api.me)) });
    return follow({
      url: withBase(at(api.live, {}, { run })),
      refresh,
      onCut,
      pauseMs: run ? PAUSE_MS.run : PAUSE_MS.all,
    });
  }, [queryClient, path, run, visible]);
}
