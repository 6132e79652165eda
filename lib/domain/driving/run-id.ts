/** The id of a run that an application names, such as a thread's. */
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import { uuidOf } from '@/lib/domain/uuid';

/** A UUID is used as it is. Any other name is hashed to one, as Salvor's clients do. */
export const plainRunId = (name: string): string => uuidOf(name, 8);

/** The project's own id for the run with this plain id. The NUL keeps it apart from any thread's name that is typed. */
export const projectRunId = (project: string, plainId: string): string => plainRunId(`${project}\0${plainId}`);

/** The id that a new run of this name is given. */
export const newRunId = (project: string, plainId: string): string =>
  project === DEFAULT_PROJECT ? plainId : projectRunId(project, plainId);
