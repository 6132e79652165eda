import { expect, test } from 'vitest';
import { pathWords, printPath, withPathWords } from './path';

test('a path in words counts items from 1, and keeps any key whole', () => {
  expect(pathWords(printPath(['lines', 2, 'unit.price [net]']))).toBe('lines › item 3 › unit.price [net]');
  expect(pathWords('$')).toBe('');
});

test('a message loses its paths, and keeps its sums of money and its patterns', () => {
  expect(withPathWords('Not valid: $.to is early; $.a[0].b must match ^re_$ or be $5.00; $ must be an object')).toBe(
    'Not valid: “to” is early; “a › item 1 › b” must match ^re_$ or be $5.00; the value must be an object',
  );
});
