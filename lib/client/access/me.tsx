'use client';
/** Who is signed in, so that a screen offers only what they may do. The server decides either way. */
import { createContext, type ReactNode, use } from 'react';
import type { Me } from '@/lib/api/access/access';
import { may, type Permission } from '@/lib/domain/access/roles';

const MeContext = createContext<Me | undefined>(undefined);

export function MeProvider({ me, children }: { me: Me; children: ReactNode }): ReactNode {
  return <MeContext value={me}>{children}</MeContext>;
}

export function useMe(): Me {
  const me = use(MeContext);
  if (!me) throw new Error('useMe needs a MeProvider above it');
  return me;
}

export const useMay = (permission: Permission): boolean => may(useMe().role, permission);
