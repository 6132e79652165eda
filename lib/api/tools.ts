import type { ToolDeclaration } from '@/lib/domain/tool';

/** A declaration in force, as settings shows it. */
export interface ToolView
  extends Pick<
    ToolDeclaration,
    'name' | 'effect' | 'trust_completion' | 'require_equal' | 'idempotency_key' | 'on_crash'
  > {
  version: string;
  /** The whole declaration as JSON text. */
  source: string;
}
