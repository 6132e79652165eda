/** Runs around each of Vitest's files. They share a process, so none may leave a mock or a setting to the next. */
import { afterAll, vi } from 'vitest';

afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals();
});
