/** Who said something, and what they wrote. */
import { z } from 'zod';
import { noteKind, role } from '@/lib/api/vocabulary';

export const signature = z.object({ person: z.string(), name: z.string(), role });
export type Signature = z.infer<typeof signature>;

export const note = z.object({ id: z.string(), at: z.number(), kind: noteKind, text: z.string(), by: signature });
export type Note = z.infer<typeof note>;
