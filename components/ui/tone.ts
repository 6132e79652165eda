/** `accent` is kept for what needs a person. */
export type Tone = 'neutral' | 'accent' | 'danger' | 'good' | 'info' | 'fork';

export const TONE_TEXT: Record<Tone, string> = {
  neutral: 'text-muted',
  accent: 'text-accent',
  danger: 'text-danger',
  good: 'text-good',
  info: 'text-info',
  fork: 'text-fork',
};

export const TONE_FILL: Record<Tone, string> = {
  neutral: 'bg-sunken',
  accent: 'bg-accent-soft',
  danger: 'bg-danger-soft',
  good: 'bg-good-soft',
  info: 'bg-info-soft',
  fork: 'bg-fork-soft',
};
