import { useEffect, useEffectEvent, useState } from 'react';

/** A control's value as it is being changed. `onSettle` hears of it after a pause, and a new `value` replaces it. */
export function useTyped<Value>(
  value: Value,
  onSettle: (value: Value) => void,
  pauseMs: number,
): [Value, (value: Value) => void] {
  const [typed, setTyped] = useState<{ value: Value }>();
  const settle = useEffectEvent(onSettle);
  useEffect(() => {
    if (!typed) return;
    const timer = setTimeout(() => settle(typed.value), pauseMs);
    return () => clearTimeout(timer);
  }, [typed, pauseMs]);
  if (typed?.value === value) setTyped(undefined);
  return [typed ? typed.value : value, (next) => setTyped({ value: next })];
}
