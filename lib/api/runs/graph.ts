/** Which part of a decision graph a person asks for. */
import { z } from 'zod';
import { runParams, wholeNumber } from '@/lib/api/vocabulary';
import { runId } from '@/lib/domain/log/event-schema';

export const graphQuery = z.object({ seq: wholeNumber.optional(), run: runId.optional() });
export const edgeParams = runParams.extend({ consumer: wholeNumber, source: wholeNumber });
