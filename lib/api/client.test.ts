import { expect, test } from 'vitest';
import { auditPaths, casePaths, graphPaths, runPaths } from './addresses';
import { api, at } from './client';

test.each([
  [at(api.me), '/api/me'],
  [runPaths.step('r', 0), '/api/runs/r/steps/0'],
  [runPaths.window('r', 1, null), '/api/runs/r/steps?from=50'],
  [runPaths.list({ q: 'a b', state: null }), '/api/runs?q=a+b'],
  [casePaths.act('r', 3, 'resolve'), '/api/runs/r/cases/3/resolve'],
  [graphPaths.edge('r', 2, 0), '/api/graphs/r/edges/2/0'],
  [auditPaths.history('r'), '/api/runs/r/history.json'],
])('%s is built from its route', (built, expected) => expect(built).toBe(expected));
