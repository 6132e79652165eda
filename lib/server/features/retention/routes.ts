import { RETENTION } from '@/lib/api/retention/routes';
import { DEFAULT_PROJECT, sees } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { OFF } from '@/lib/domain/retention/retention';
import { listProjects } from '@/lib/server/features/access/projects';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { previewRetention, startSweep } from './apply-retention';
import { readPolicies, setPolicy } from './policies';

function requireOwn(actor: Actor, project: string): void {
  if (!sees(actor, project)) throw new Refusal('forbidden', 'Name one of your projects.');
}

export function retentionRoutes(services: Kernel): App {
  const { database } = services;
  return serve(RETENTION, {
    async 'GET /api/retention'({ actor }) {
      const policies = await readPolicies(database);
      const known = new Set([...(await listProjects(database, actor)), ...policies.keys()]);
      const projects = known.size > 0 ? [...known].filter((project) => sees(actor, project)) : [DEFAULT_PROJECT];
      return projects.sort().map((project) => policies.get(project) ?? { project, ...OFF });
    },
    'GET /api/retention/preview'({ actor, query: { project, finishIdleDays = null, eraseClosedDays = null } }) {
      requireOwn(actor, project);
      return previewRetention(database, project, { finishIdleDays, eraseClosedDays });
    },
    async 'POST /api/retention'({ actor, body: { project, ...periods } }) {
      requireOwn(actor, project);
      const policy = await setPolicy(database, actor, project, periods);
      startSweep(services);
      return policy;
    },
  });
}
