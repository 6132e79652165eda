/** An amount that requests share. They are let in in the order they came, and none is refused. */
export interface Budget {
  /** Calls `admit` once there is room. The result gives the share back, or leaves the queue, and may be called twice. */
  take(amount: number, admit: () => void): () => void;
}

export function createBudget(total: number): Budget {
  const waiting = new Set<{ amount: number; admit: () => void }>();
  const holding = new Set<object>();
  let used = 0;

  function admitNext(): void {
    for (const share of waiting) {
      if (used + share.amount > total) return;
      used += share.amount;
      waiting.delete(share);
      holding.add(share);
      share.admit();
    }
  }

  return {
    take(amount, admit) {
      const share = { amount: Math.min(amount, total), admit };
      waiting.add(share);
      queueMicrotask(admitNext);
      return () => {
        waiting.delete(share);
        if (holding.delete(share)) used -= share.amount;
        admitNext();
      };
    },
  };
}
