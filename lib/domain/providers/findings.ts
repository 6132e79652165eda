/** What asking the provider about a write can show. Pages read this, so it imports nothing. */

export const FINDING_WORDS = {
  found: 'Found at the provider',
  not_found: 'Not at the provider',
  differs: 'The provider’s record differs',
  pending: 'Not settled at the provider yet',
  cannot_tell: 'The provider could not tell',
} as const;
export type LookupFinding = keyof typeof FINDING_WORDS;
export const LOOKUP_FINDINGS = Object.keys(FINDING_WORDS) as LookupFinding[];
