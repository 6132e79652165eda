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
    for (const claim of waiting) {
      if (used + claim.amount > total) return;
      used += claim.amount;
      waiting.delete(claim);
      holding.add(claim);
      claim.admit();
    }
  }

  return {
    take(amount, admit) {
      const claim = { amount: Math.min(amount, total), admit };
      waiting.add(claim);
      queueMicrotask(admitNext);
      return () => {
        waiting.delete(claim);
        if (holding.delete(claim)) used -= claim.amount;
        admitNext();
      };
    },
  };
}
