import { paths } from '@/lib/api/paths';
import type { RunItem } from '@/lib/api/runs/runs';

/** A search result opens at what matched, and a conversation that was searched for opens as its story. */
export function runHref({ id, thread, found }: RunItem): string {
  return (found && thread ? paths.story : paths.run)(id, { seq: found?.seq });
}
