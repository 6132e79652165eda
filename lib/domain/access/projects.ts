/** Every run belongs to one project, for good. An actor sees all projects, or is limited to some. */
import type { Actor } from './roles';

/** Of whatever names no project. Its run ids, keys and digests are those of a store that has no projects. */
export const DEFAULT_PROJECT = 'default';

/** Names of projects. Absent, it means every project, those yet to come included. */
export type Projects = readonly string[] | null | undefined;

type Viewer = Pick<Actor, 'projects'>;

export const sees = ({ projects }: Viewer, project: string): boolean => projects?.includes(project) ?? true;

/** Whether the actor sees every one of these. */
export const seesAll = (actor: Viewer, projects: Projects): boolean =>
  projects ? projects.every((project) => sees(actor, project)) : !actor.projects;

/** The actor's projects, or only `wanted` among them. */
export function narrowed(actor: Viewer, wanted: string | null | undefined): string[] | undefined {
  return wanted ? [wanted].filter((project) => sees(actor, project)) : actor.projects;
}

/** The one project whose runs this actor starts and drives. */
export const homeOf = ({ home }: Pick<Actor, 'home'>): string => home ?? DEFAULT_PROJECT;

/** A key, or what a digest is made of, that no other project's can equal. */
export const inProject = (project: string, text: string): string =>
  project === DEFAULT_PROJECT ? text : `${project}/${text}`;

/** For telling whether a limit has changed. Lists are kept sorted. */
export const sameProjects = (one: Projects, other: Projects): boolean => one?.join() === other?.join();

/** The actor's project, if it is limited to exactly one. */
export const onlyProject = ({ projects }: Viewer): string | undefined =>
  projects?.length === 1 ? projects[0] : undefined;
