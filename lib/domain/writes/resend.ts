/** When a write whose outcome is unknown may be sent again under its key, with no person asked. */
import type { ToolDeclaration } from '@/lib/domain/tools/tool';

type Rules = Pick<ToolDeclaration, 'effect' | 'on_crash' | 'trust_completion' | 'console'>;

const HOUR_MS = 3_600_000;
/** What several payment providers keep a key for. */
const USUAL_KEY_HOURS = 24;

/** When the provider may have forgotten a key that was first used at `keyedAt`. */
export function keyExpiry(table: Rules['console'], keyedAt: number): number {
  return keyedAt + (table?.key_lifetime_hours ?? USUAL_KEY_HOURS) * HOUR_MS;
}

/**
 * Until when it may be sent again, or undefined if it never may. Both the declaration that it was made under and
 * today's must allow it, and one that is missing allows nothing. An idempotent call does not depend on its key.
 */
export function resendDeadline(declarations: readonly (Rules | undefined)[], keyedAt: number): number | undefined {
  if (!declarations.every((tool) => tool?.trust_completion && tool.on_crash === 'retry')) return undefined;
  const expiries = declarations.flatMap((tool) => (tool?.effect === 'write' ? keyExpiry(tool.console, keyedAt) : []));
  return Math.min(Number.MAX_SAFE_INTEGER, ...expiries);
}
