import { expect, test } from 'vitest';
import { filterWords } from './filter-words';

test.each([
  ['?idle=1d', 'idle over 1 day'],
  ['?q=lamp&agent=desk&idle=6h', 'containing “lamp”, agent desk, idle over 6 hours'],
  ['', 'no filter'],
])('the filter %j reads as %j', (query, words) => expect(filterWords(query)).toBe(words));
