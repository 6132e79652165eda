/** The declarations in force as Settings shows them: with every default filled in. */
import type { ToolView } from '@/lib/api/tools/tools';
import { identityFields } from '@/lib/domain/writes/identity';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { namesNeverHeld } from '@/lib/server/visibility/run-masks';

export async function listTools(sources: Pick<Kernel, 'database' | 'tools'>): Promise<ToolView[]> {
  const neverHeld = await namesNeverHeld(sources);
  return sources.tools.list().map((tool) => ({
    name: tool.name,
    effect: tool.effect,
    trust_completion: tool.trust_completion,
    require_equal: tool.require_equal,
    idempotency_key: tool.idempotency_key,
    identity: identityFields(tool),
    declined: tool.declined,
    on_crash: tool.on_crash,
    on_repeat: tool.on_repeat,
    repeat_window_days: tool.repeat_window_days,
    mask: [...new Set(tool.console?.mask)].map((name) => ({ name, held: !neverHeld.has(name) })),
    version: tool.version,
    source: tool.source,
  }));
}
