/** The register, the action log, verification, import and erasure. Times are Unix milliseconds. */

export const EXCEPTION_WORDS = {
  override: 'No second person',
  outcome_unknown: 'Outcome unknown',
  corrected: 'Corrected',
  no_actor: 'No named actor',
  by_provider: 'Settled by the provider',
} as const;
export type Exception = keyof typeof EXCEPTION_WORDS;

export const REGISTER_PAGE = 50;
