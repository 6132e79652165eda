import type { ComponentProps, ReactNode } from 'react';

type FormProps = Omit<ComponentProps<'form'>, 'onSubmit'> & { onSend: (fields: FormData) => void };

/** A form that stays on its page, and keeps what was typed. */
export function Form({ onSend, ...rest }: FormProps): ReactNode {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        onSend(new FormData(event.currentTarget));
      }}
    />
  );
}
