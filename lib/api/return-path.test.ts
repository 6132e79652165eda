import { expect, test } from 'vitest';
import { returnPath } from './return-path';

test('keeps a page of the console, with its query', () => {
  expect(returnPath('/runs/7/resolve/3?a=b%20c#top')).toBe('/runs/7/resolve/3?a=b%20c#top');
});

test.each([
  undefined,
  ['/a', '/b'],
  'https://other.example',
  '//other.example',
  '/\\other.example',
  '/\t/other.example',
  '/.//other.example',
  'javascript:alert(1)',
  'http://',
])('goes home instead of to %j', (asked) => expect(returnPath(asked)).toBe('/'));
