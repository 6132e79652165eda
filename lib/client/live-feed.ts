/**
 * Keeps a page current. The feed says only "look again", on connecting and after each change, and the page then reads
 * the present state, so a cut connection can lose or repeat nothing. While no feed gets through, the page polls.
 */
import { LIVE_PULSE_MS } from '@/lib/api/runs/live';

export interface Following {
  url: string;
  /** Never called while an earlier call is unfinished, nor within `pauseMs` of its end. */
  refresh: () => Promise<unknown>;
  pauseMs: number;
  /** A feed that had got through was cut, as the server does when its reader's rights change. */
  onCut?: () => void;
}

const POLL_MS = 1000;
/** A connection that has missed two pulses is dead, or is held back by a proxy. */
const SILENCE_MS = 2 * LIVE_PULSE_MS + POLL_MS;

/** Returns the function that stops following. */
export function follow({ url, refresh, pauseMs, onCut }: Following): () => void {
  let source: EventSource;
  let heardAt: number;
  let connected = false;
  let wanted = false;
  let refreshing = false;

  async function lookAgain(): Promise<void> {
    wanted = true;
    if (refreshing) return;
    refreshing = true;
    while (wanted) {
      wanted = false;
      const began = Date.now();
      await refresh();
      // A slow refresh earns as long a rest, so that a watched page never keeps the database busy.
      const rest = Math.max(pauseMs, Math.min(Date.now() - began, POLL_MS));
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    refreshing = false;
  }

  function connect(): void {
    connected = false;
    heardAt = Date.now();
    source = new EventSource(url);
    source.onmessage = () => {
      connected = true;
      heardAt = Date.now();
      void lookAgain();
    };
    // The browser would reconnect by itself, but gives up for good on a proxy's 502.
    source.onerror = () => {
      if (connected) onCut?.();
      source.close();
      heardAt = Number.NEGATIVE_INFINITY;
    };
  }

  connect();
  const watch = setInterval(() => {
    if (Date.now() - heardAt > SILENCE_MS) {
      source.close();
      connect();
    }
    if (!connected) void lookAgain();
  }, POLL_MS);

  return () => {
    wanted = false;
    clearInterval(watch);
    source.close();
  };
}
