/** Form controls, each tied to its label, hint and error. Text is 16 px on a phone, below which iOS zooms in. */
import { type ComponentProps, type ReactNode, useId } from 'react';
import { classes } from './classes';

interface Labelled {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  /** Monospaced, with autocorrect off: for ids, keys and JSON. */
  code?: boolean;
  /** For the whole field, label included. */
  className?: string;
}

const CONTROL =
  'block w-full rounded-md border border-line-strong bg-surface px-3 text-lg placeholder:text-muted disabled:bg-sunken aria-invalid:border-danger sm:text-base [&[readonly]]:bg-sunken';
export const FILE_PICKER =
  'w-full text-sm text-muted file:mr-3 file:h-11 file:rounded-md file:border file:border-line-strong file:bg-surface file:px-2.5 file:font-medium file:text-ink sm:file:h-7.5';
const ONE_LINE = 'h-11 sm:h-9';
const VERBATIM = { autoCapitalize: 'off', autoComplete: 'off', autoCorrect: 'off', spellCheck: false };

type FieldProps<Tag extends 'input' | 'select' | 'textarea'> = Labelled & ComponentProps<Tag>;

function Field({
  as,
  shape,
  label,
  hint,
  error,
  code,
  className,
  ...rest
}: Labelled & { as: string; shape: string }): ReactNode {
  const id = useId();
  const Control = as as 'input';
  return (
    <div className={classes('flex flex-col gap-1.5', className)}>
      <label htmlFor={id} className="text-sm font-medium">
        {label}
      </label>
      <Control
        id={id}
        aria-invalid={error ? true : undefined}
        aria-describedby={classes(!!error && `${id}-error`, !!hint && `${id}-hint`) || undefined}
        className={classes(CONTROL, shape, code && 'font-mono')}
        {...(code && VERBATIM)}
        {...rest}
      />
      {error && (
        <p id={`${id}-error`} role="alert" className="text-sm text-danger">
          {error}
        </p>
      )}
      {hint && (
        <p id={`${id}-hint`} className="text-sm text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

export function TextField(props: FieldProps<'input'>): ReactNode {
  return <Field {...props} as="input" shape={ONE_LINE} />;
}

export function SelectField(props: FieldProps<'select'>): ReactNode {
  return <Field {...props} as="select" shape={ONE_LINE} />;
}

export function TextArea(props: FieldProps<'textarea'>): ReactNode {
  return <Field {...props} as="textarea" shape="min-h-20 py-2" />;
}

/** A checkbox or radio button whose whole row is the target. */
export function Choice({
  label,
  hint,
  ...rest
}: Omit<FieldProps<'input'>, 'error' | 'code' | 'className'> & { type: 'checkbox' | 'radio' }): ReactNode {
  return (
    <label className="flex min-h-11 cursor-pointer gap-3 rounded-md border bg-surface px-3 py-2.5 has-checked:border-ink has-disabled:cursor-default has-disabled:opacity-60">
      <input className="mt-0.75 size-4 shrink-0 accent-ink" {...rest} />
      <span className="min-w-0">
        <span className="block font-medium">{label}</span>
        {hint && <span className="block text-sm text-muted">{hint}</span>}
      </span>
    </label>
  );
}
