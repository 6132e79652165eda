import { useCallback, useEffect, useState } from 'react';

/** State that survives a reload, in this browser only. Setting it to undefined forgets it. */
export function useDraft<Draft extends object>(
  key: string,
): [Partial<Draft>, (change: Partial<Draft> | undefined) => void] {
  const [draft, setDraft] = useState<Partial<Draft>>({});
  useEffect(() => setDraft(JSON.parse(localStorage.getItem(key) ?? '{}')), [key]);
  const change = useCallback(
    (fields: Partial<Draft> | undefined) =>
      setDraft((before) => {
        const after = fields ? { ...before, ...fields } : {};
        if (fields) localStorage.setItem(key, JSON.stringify(after));
        else localStorage.removeItem(key);
        return after;
      }),
    [key],
  );
  return [draft, change];
}
