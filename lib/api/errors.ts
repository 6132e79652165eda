/** The one error shape of `/v1` and `/api`. */
import type { Problem, RefusalCode } from '@/lib/domain/refusal';

export interface ErrorBody {
  error: {
    code: RefusalCode | 'internal';
    message: string;
    details?: { problems?: Problem[] } & Record<string, unknown>;
  };
}
