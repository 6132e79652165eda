/** Best first. */
export const GRADES = ['observed', 'declared', 'inferred'] as const;
export type Grade = (typeof GRADES)[number];
