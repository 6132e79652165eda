import { z } from 'zod';
import { manager, type Routes } from '@/lib/api/route';
import { policy, policyBody, previewQuery, retentionPreview } from './retention';

export const RETENTION = {
  'GET /api/retention': manager('List each project’s retention policy', { answer: z.array(policy) }),
  'GET /api/retention/preview': manager('Count what a policy would finish and erase now', {
    query: previewQuery,
    answer: retentionPreview,
  }),
  'POST /api/retention': manager('Set a project’s retention policy, which applies at once', {
    body: policyBody,
    answer: policy,
  }),
} satisfies Routes;
