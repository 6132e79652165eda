import type { Kernel } from '@/lib/server/ledger/kernel';
import type { OriginCache } from './family';

export interface DrivingNeeds extends Kernel {
  origins: OriginCache;
}
