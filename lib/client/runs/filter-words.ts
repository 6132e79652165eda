/** The run list's filters, as people read them. */
import { countOf } from '@/lib/client/format';

const UNITS: Record<string, string> = { s: 'second', m: 'minute', h: 'hour', d: 'day' };

/** "1d" is "1 day". */
export function lengthWords(length: string): string {
  const unit = UNITS[length.slice(-1)];
  return unit ? countOf(Number(length.slice(0, -1)), unit) : length;
}

function oneFilter([name, value]: [string, string]): string {
  if (name === 'idle') return `idle over ${lengthWords(value)}`;
  return name === 'q' ? `containing “${value}”` : `${name} ${value}`;
}

/** `query` is the run list's query string. */
export function filterWords(query: string): string {
  return [...new URLSearchParams(query)].map(oneFilter).join(', ') || 'no filter';
}
