/** The id of a run that an application names, such as a thread's. */
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import { sha256 } from '@/lib/json/hash';

/** A UUID is used as it is. Any other name is hashed to one, as Salvor's clients do. */
export function plainRunId(name: string): string {
  if (/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(name)) return name.toLowerCase();
  const hex = sha256(name);
  const variant = '89ab'[Number.parseInt(hex.charAt(16), 16) % 4];
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** The project's own id for the run with this plain id. The NUL keeps it apart from any thread's name that is typed. */
export const projectRunId = (project: string, plainId: string): string => plainRunId(`${project}\0${plainId}`);

/** The id that a new run of this name is given. */
export const newRunId = (project: string, plainId: string): string =>
  project === DEFAULT_PROJECT ? plainId : projectRunId(project, plainId);
