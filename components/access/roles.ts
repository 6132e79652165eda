import type { Role } from '@/lib/domain/access/roles';

export const ROLE_WORDS: Record<Role, { name: string; may: string }> = {
  operator: { name: 'Operator', may: 'Resolves writes, and closes runs' },
  support: { name: 'Support', may: 'Reads runs and finishes threads' },
  auditor: { name: 'Auditor', may: 'Reads runs, and changes nothing' },
  admin: { name: 'Admin', may: 'Does everything, and manages access' },
  agent: { name: 'Agent', may: 'Records runs, and cannot resolve them' },
  monitor: { name: 'Monitor', may: 'Reads metrics, and nothing else' },
};

/** The usual choice first. */
export const PEOPLE_ROLES = ['operator', 'support', 'auditor', 'admin'] as const;
