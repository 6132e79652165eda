/** Who said something, and what they wrote, as others are shown it. */

import type { Note, Signature } from '@/lib/api/cases/signatures';
import type { Actor } from '@/lib/domain/access/roles';
import type { Mask } from '@/lib/domain/visibility/masking';
import type { notes } from './tables';

export function signatureOf({ person, name, role }: Actor): Signature {
  return { person, name, role };
}

export function shownNote(mask: Mask, { id, at, kind, text, actor }: typeof notes.$inferSelect): Note {
  return { id, at, kind, text: mask.text(text), by: signatureOf(actor) };
}
