import type { z } from 'zod';
import type { Permission } from '@/lib/domain/access/roles';

/** One route, in the schemas that its handler reads and answers with. */
export interface Operation {
  summary: string;
  needs: Permission | 'nothing';
  query?: z.ZodObject;
  /** A schema of JSON, or another media type. */
  body?: z.ZodType | string;
  optionalBody?: true;
  /** Whether it takes `X-Drive-Token`, and must. */
  lease?: 'required' | 'optional';
  /** Of success: 200 with an answer and 204 without, unless given. Empty if it always refuses. */
  statuses?: number[];
  /** A schema of JSON, another media type, or several. */
  answer?: z.ZodType | string | (z.ZodType | string)[];
  /** For long work, which answers with lines of progress and then this. */
  result?: z.ZodType;
}

/** By `METHOD /path/:parameter`. */
export type Operations = Record<string, Operation>;

export const CREATED = { statuses: [201] };
