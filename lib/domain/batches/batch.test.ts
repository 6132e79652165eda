import { expect, test } from 'vitest';
import { EMPTY_RECORD } from '@/lib/domain/driving/run-record';
import { batchOutcome } from './batch';

const outcome = (fold, summary = {}) =>
  batchOutcome(
    {
      ...EMPTY_RECORD,
      summary: { ...EMPTY_RECORD.summary, ...summary, fold: { ...EMPTY_RECORD.summary.fold, nextSeq: 5, ...fold } },
    },
    0,
  );

test('only a run that owes nothing is ready', () => {
  expect(outcome({ status: 'running' }, { lastAnswer: 3 })).toBe('ready');
  expect(outcome({ status: 'running' }, { thread: true, lastAnswer: 3 })).toBe('ready');
  expect(outcome({ status: 'running' }, { thread: true, lastAnswer: 1 })).toBe('unfinished');
  expect(outcome({ status: 'running' })).toBe('unfinished');
  expect(outcome({ status: 'awaiting_tool', open: { seq: 4, call: 'idempotent' } })).toBe('open_write');
  expect(outcome({ status: 'awaiting_model', open: { seq: 4, call: 'model' } })).toBe('open_call');
  expect(outcome({ status: 'suspended' })).toBe('waiting');
  expect(outcome({ status: 'abandoned', open: { seq: 4, call: 'write' } })).toBe('closed');
});
