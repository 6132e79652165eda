'use client';
/** Who is signed in, so that a screen offers only what they may do. The server decides either way. */
import { createContext, type ReactNode, use, useEffect } from 'react';
import type { Me } from '@/lib/api/access/access';
import { api, at } from '@/lib/api/client';
import { useApi } from '@/lib/client/use-api';
import { sameProjects } from '@/lib/domain/access/projects';
import { type Permission, permits } from '@/lib/domain/access/roles';

const MeContext = createContext<Me | undefined>(undefined);
const ProjectsContext = createContext<string[]>([]);

export function MeProvider({ me, projects, children }: { me: Me; projects: string[]; children: ReactNode }): ReactNode {
  const now = useApi(at(api.me), { initialData: me }).data;
  const known = useApi(at(api.projects), { initialData: projects }).data;
  const limitChanged = now?.id === me.id && !sameProjects(now.projects, me.projects);
  // What the tab has cached was read under the old limit.
  useEffect(() => {
    if (limitChanged) location.reload();
  }, [limitChanged]);
  return (
    <MeContext value={me}>
      <ProjectsContext value={known ?? projects}>{children}</ProjectsContext>
    </MeContext>
  );
}

export function useMe(): Me {
  const me = use(MeContext);
  if (!me) throw new Error('useMe needs a MeProvider above it');
  return me;
}

export const useMay = (permission: Permission): boolean => permits(useMe(), permission);

/** The projects that this person sees. With fewer than two, screens say nothing of projects. */
export const useProjects = (): string[] => use(ProjectsContext);
