/** A run's id comes from its name. */
import { LRUCache } from 'lru-cache';
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import { newRunId, plainRunId } from '@/lib/domain/driving/run-id';

/** An id is a hash, so the latest names are remembered for the run that is then opened by its id. */
const names = new LRUCache<string, string>({ max: 1000 });

/** The id that a new thread's run is given in this project. In `default` it is the one that Salvor's clients use. */
export function runIdForThread(thread: string, { project = DEFAULT_PROJECT }: { project?: string } = {}): string {
  const id = newRunId(project, plainRunId(thread));
  if (id !== thread) names.set(id, thread);
  return id;
}

export const nameOfRun = (id: string): string | undefined => names.get(id);
