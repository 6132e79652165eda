import type { Tools } from '@/lib/server/ledger/tools/registry';
import type { Platform } from '@/lib/server/platform/http/env';
import type { Ledger } from './ledger';

/** What any feature may count on. One that needs more says so in its `needs.ts`. */
export interface Kernel extends Platform {
  ledger: Ledger;
  tools: Tools;
}
