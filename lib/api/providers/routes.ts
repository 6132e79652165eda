import { z } from 'zod';
import { agent, operator, type Routes } from '@/lib/api/route';
import { toolName } from '@/lib/api/tools/tools';
import { dueLookup, lookupTrial, workersAnswer } from './providers';

export const PROVIDERS = {
  'POST /api/runs/:id/cases/:seq/ask': operator('Ask the provider about an unknown write again'),
  'POST /api/test-lookup': operator('Try a tool’s lookup on its latest write that went through', {
    body: z.object({ tool: toolName }),
    answer: lookupTrial,
  }),
  'POST /api/due-lookups': agent('Take unknown writes for these tools’ own lookup functions', {
    body: z.object({ tools: z.array(toolName).max(1000) }),
    answer: z.array(dueLookup),
  }),
  'POST /api/runs/:id/lookups/:seq': agent('Say what such a function found', { body: workersAnswer }),
} satisfies Routes;
