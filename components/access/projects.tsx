/** How screens name, filter by and ask for projects. Each of these shows nothing to someone who sees only one. */
import { Folder } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { Choice, TextField } from '@/components/ui/field';
import { Picker } from '@/components/ui/picker';
import { useMe, useProjects } from '@/lib/client/access/me';
import { DEFAULT_PROJECT, type Projects } from '@/lib/domain/access/projects';

/** `of` is a project, or the projects that someone is limited to. */
export function ProjectTag({ of }: { of: string | Projects }): ReactNode {
  if (useProjects().length < 2 || !of) return null;
  const names = [of].flat().join(', ');
  return (
    <span title={names} className="inline-flex max-w-48 min-w-0 items-center gap-1 text-sm font-normal text-muted">
      <Folder role="img" aria-label="Project" className="size-3.5 shrink-0" />
      <span className="truncate">{names}</span>
    </span>
  );
}

export function ProjectFilter(props: { value: string | null; onPick: (project: string | null) => void }): ReactNode {
  const projects = useProjects();
  if (projects.length < 2 && props.value === null) return null;
  const options = projects.map((name) => [name, name] as const);
  return <Picker label="Project" any="Any project" className="max-w-[50vw] sm:w-36" options={options} {...props} />;
}

interface ProjectFieldProps {
  hint: string;
  error?: string;
  className?: string;
  onChange: (project: string | undefined) => void;
}

/** One project, which may be a new one. It also shows if the only project is not the one that a blank would mean. */
export function ProjectField({ onChange, ...field }: ProjectFieldProps): ReactNode {
  const [projects, limited, list] = [useProjects(), useMe().projects !== undefined, useId()];
  if (limited ? projects.length < 2 : projects.every((name) => name === DEFAULT_PROJECT)) return null;
  return (
    <>
      <TextField
        label="Project"
        list={list}
        code
        onChange={({ target }) => onChange(target.value.trim() || undefined)}
        {...field}
      />
      <datalist id={list}>
        {projects.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

interface ProjectLimitProps {
  /** Null for every project that the person who is choosing sees. */
  value: string[] | null;
  /** The limit in force, which may name a project that has no run or token. */
  former?: Projects;
  error?: string;
  onChange: (projects: string[] | null) => void;
}

export function ProjectLimit({ value, former, error, onChange }: ProjectLimitProps): ReactNode {
  const [known, limited] = [useProjects(), useMe().projects !== undefined];
  if (known.length < 2 && !former) return null;
  const toggle = (name: string): void =>
    onChange(value?.includes(name) ? value.filter((other) => other !== name) : [...(value ?? []), name]);
  return (
    <fieldset className="flex min-w-0 flex-col gap-1.5 wrap-anywhere">
      <legend className="mb-1.5 text-sm font-medium">Projects</legend>
      <Choice
        type="checkbox"
        label={limited ? 'All of your projects' : 'Every project'}
        hint={!limited && 'Also those that are added later.'}
        checked={value === null}
        onChange={() => onChange(value === null ? [] : null)}
      />
      {[...new Set([...known, ...(former ?? [])])].sort().map((name) => (
        <Choice
          key={name}
          type="checkbox"
          label={name}
          checked={value?.includes(name) ?? false}
          onChange={() => toggle(name)}
        />
      ))}
      {error && (
        <p role="alert" className="text-sm text-danger">
          {error}
        </p>
      )}
    </fieldset>
  );
}
