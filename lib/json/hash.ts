/** SHA-256 over text and over canonical JSON. The one module of this layer that a browser cannot load. */
import { hash } from 'node:crypto';
import { canonicalJson } from './canonical';
import type { Json } from './value';

export function sha256(text: string): string {
  return hash('sha256', text);
}

/** The protocol's `H(v)`. */
export function hashJson(value: Json): string {
  return `sha256:${sha256(canonicalJson(value))}`;
}

/** 132 bits of SHA-256, for telling values apart without keeping them. */
export function fingerprint(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}
