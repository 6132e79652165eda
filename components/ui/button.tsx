import { LoaderCircle } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes';
import { Link } from './link';

const VARIANTS = {
  primary: 'bg-ink text-surface hover:opacity-85',
  secondary: 'border border-line-strong bg-surface hover:bg-sunken',
  ghost: 'text-muted hover:bg-sunken hover:text-ink',
  /** The action that something waiting for a person needs. */
  accent: 'bg-accent text-surface hover:opacity-90',
  danger: 'bg-danger text-surface hover:opacity-90',
};

/** Every size is 44 px tall on a phone. */
const SIZES = {
  md: 'h-11 px-4 sm:h-9 sm:px-3.5',
  sm: 'h-11 px-3 text-sm sm:h-7.5 sm:px-2.5',
  icon: 'size-11 sm:size-7.5',
};

interface Look {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  className?: string;
}

export function buttonClasses({ variant = 'secondary', size = 'md', className }: Look = {}): string {
  return classes(
    'inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap motion-safe:transition-colors disabled:opacity-50 [&>svg]:size-4 [&>svg]:shrink-0',
    VARIANTS[variant],
    SIZES[size],
    className,
  );
}

type ButtonProps = ComponentProps<'button'> & Look & { busy?: boolean };

export function Button({ variant, size, className, busy, disabled, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={buttonClasses({ variant, size, className })}
      disabled={disabled || busy}
      aria-busy={busy}
      {...rest}
    >
      {busy && <LoaderCircle className="motion-safe:animate-spin" />}
      {children}
    </button>
  );
}

export function ButtonLink({ variant, size, className, ...rest }: ComponentProps<typeof Link> & Look): ReactNode {
  return <Link className={buttonClasses({ variant, size, className })} {...rest} />;
}
