/** Which part of a decision graph a person asks for. */
import { z } from 'zod';
import { runId } from '@/lib/domain/log/event-schema';
import { runParams, wholeNumber } from './runs';

export const graphQuery = z.object({ seq: wholeNumber.optional(), run: runId.optional() });
export const edgeParams = runParams.extend({ consumer: wholeNumber, source: wholeNumber });

export type * from './graph-answers';
