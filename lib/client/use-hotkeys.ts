import { useEffect, useEffectEvent, useRef } from 'react';

/** Of the first key of a pair such as `g r`. */
const PAIR_MS = 1000;

/**
 * Keys are `KeyboardEvent.key`, a pair such as `g r`, or `mod+k` for Ctrl or Cmd. Only the last kind is heard while
 * someone types, and none while a dialog is open.
 */
export function useHotkeys(actions: Record<string, () => unknown>): void {
  const last = useRef({ key: '', at: 0 });
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, timeStamp } = event;
    const modified = event.ctrlKey || event.metaKey;
    const typing =
      target instanceof Element &&
      target.matches('textarea, select, input:not([type=range], [type=radio], [type=checkbox])');
    if (event.defaultPrevented || event.altKey || (typing && !modified) || document.querySelector('dialog[open]'))
      return;
    const pair = timeStamp - last.current.at < PAIR_MS && last.current.key === 'g';
    last.current = { key, at: timeStamp };
    const action = actions[modified ? `mod+${key}` : pair ? `g ${key}` : key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    document.addEventListener('keydown', listener);
    return () => document.removeEventListener('keydown', listener);
  }, []);
}

/** Moves the focus by `steps` among the elements that match, or to the first of them. */
export function moveFocus(selector: string, steps: number): void {
  const items = [...document.querySelectorAll<HTMLElement>(selector)];
  const at = items.indexOf(document.activeElement as HTMLElement);
  items[at < 0 ? 0 : at + steps]?.focus();
}
