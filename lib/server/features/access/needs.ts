import type { Platform } from '@/lib/server/platform/http/env';
import type { Sessions } from './sessions';
import type { TokenCheck } from './token-check';

export interface AccessNeeds extends Platform {
  sessions: Sessions;
  tokens: TokenCheck;
}
