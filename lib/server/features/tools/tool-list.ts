/** The declarations in force as Settings shows them: with every default filled in. */
import { type ToolView, toolView } from '@/lib/api/tools/tools';
import { identityFields } from '@/lib/domain/writes/identity';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { namesNeverHeld } from '@/lib/server/visibility/known-secrets';

export async function listTools(sources: Pick<Kernel, 'database' | 'tools'>): Promise<ToolView[]> {
  const neverHeld = await namesNeverHeld(sources);
  return sources.tools.list().map((tool) => {
    const mask = [...new Set(tool.console?.mask)].map((name) => ({ name, held: !neverHeld.has(name) }));
    // Parsing keeps only the fields that the answer declares.
    return toolView.parse({ ...tool, identity: identityFields(tool), mask });
  });
}
