/** A recorded value on its way to a person. It is JSON text in a string, so no parser on the way can round it. */
import { z } from 'zod';

export const payloadSchema = z.object({
  /** The whole value, or only its start when `download` is set. */
  text: z.string(),
  /** The size of the whole value. */
  bytes: z.number(),
  /** Where the whole value is, when it is too large to send. */
  download: z.string().optional(),
});
export type Payload = z.infer<typeof payloadSchema>;
