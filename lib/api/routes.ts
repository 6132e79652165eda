/** Every route, under its tag in the OpenAPI document. */
import { ACCESS, SESSIONS, SINGLE_SIGN_ON } from '@/lib/api/access/routes';
import { ALERTS } from '@/lib/api/alerts/routes';
import { AUDIT, BACKUP, EXPORTS, IMPORT } from '@/lib/api/audit/routes';
import { BATCHES } from '@/lib/api/batches/routes';
import { CASES } from '@/lib/api/cases/routes';
import { PROTOCOL } from '@/lib/api/driving/routes';
import { ERASURE } from '@/lib/api/erasure/routes';
import { PROVIDERS } from '@/lib/api/providers/routes';
import { RETENTION } from '@/lib/api/retention/routes';
import { LIVE, RUNS } from '@/lib/api/runs/routes';
import { STATEMENTS } from '@/lib/api/statements/routes';
import { TOOLS } from '@/lib/api/tools/routes';
import { DOCUMENT, PROBES, RUN_IDS } from './server-routes';

export const BY_TAG = {
  Agents: PROTOCOL,
  Runs: { ...RUNS, ...LIVE, ...RUN_IDS },
  Cases: { ...CASES, ...BATCHES, ...TOOLS, ...PROVIDERS },
  Audit: { ...AUDIT, ...EXPORTS, ...ERASURE, ...RETENTION, ...STATEMENTS },
  Access: { ...SESSIONS, ...SINGLE_SIGN_ON, ...ACCESS },
  Server: { ...ALERTS, ...IMPORT, ...BACKUP, ...DOCUMENT, ...PROBES },
};

type Tags = typeof BY_TAG;
export type ConsoleRoutes = Tags['Runs'] & Tags['Cases'] & Tags['Audit'] & Tags['Access'] & Tags['Server'];
