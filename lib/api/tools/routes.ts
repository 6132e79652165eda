import { z } from 'zod';
import { operator, type Routes, read } from '@/lib/api/route';
import { toolActivity, toolName, toolView, writeTool } from './tools';

const toolBody = z.object({ tool: toolName });

export const TOOLS = {
  'GET /api/tools': read('List the tool declarations in force', z.array(toolView)),
  'GET /api/write-tools': read('List the tools that make writes, with their pauses and limits', z.array(writeTool)),
  'GET /api/write-tool': read(
    'Read one of those, with what its writes have come to',
    writeTool.extend({
      activity: toolActivity,
      waiting: z.int().describe('Its writes that a pause held, and that still wait'),
    }),
    z.object({ name: toolName, period: z.enum(['1h', '24h', '7d', '30d']).default('24h') }),
  ),
  'POST /api/pause': operator('Hold every new write of a tool', { body: toolBody }),
  'POST /api/unpause': operator('Let its new writes through again', { body: toolBody }),
} satisfies Routes;
