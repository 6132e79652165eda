/** The server's Ed25519 key. It lives in the audit folder, so whoever can write to the database alone cannot sign. */
import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  randomUUID,
  sign,
  verify,
} from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessThrown } from '@/lib/domain/unless-thrown';

/** `signature` is base64, over the UTF-8 of `statement`, which is JSON text. */
export interface Signed {
  statement: string;
  signature: string;
}

/** Made on first use. */
function privateKey(dir: string): KeyObject {
  const path = join(dir, 'signing-key.pem');
  if (!existsSync(path)) {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const draft = `${path}.${randomUUID()}`;
    writeFileSync(draft, generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }), {
      mode: 0o600,
      flush: true,
    });
    try {
      // Unlike a rename, this never replaces the key of a server that shares the folder and got there first.
      linkSync(draft, path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    } finally {
      rmSync(draft);
    }
  }
  return createPrivateKey(readFileSync(path));
}

export function publicKeyPem(dir: string): string {
  return createPublicKey(privateKey(dir)).export({ type: 'spki', format: 'pem' }).toString();
}

/** The SHA-256 of the key in DER form. */
export function keyFingerprint(pem: string): string {
  return createHash('sha256')
    .update(createPublicKey(pem).export({ type: 'spki', format: 'der' }))
    .digest('hex');
}

/** Signs many texts with one reading of the key. A signature is base64. */
export function signerOf(dir: string): (text: string) => string {
  const key = privateKey(dir);
  return (text) => sign(null, Buffer.from(text), key).toString('base64');
}

export type SignatureCheck = (text: string, signature: string) => boolean;

/** With a key that cannot be read, nothing passes. */
export function checkerOf(pem: string): SignatureCheck {
  const key = unlessThrown(() => createPublicKey(pem));
  return (text, signature) =>
    (key && unlessThrown(() => verify(null, Buffer.from(text), key, Buffer.from(signature, 'base64')))) === true;
}

export function signStatement(dir: string, facts: object): Signed {
  const statement = JSON.stringify(facts);
  return { statement, signature: signerOf(dir)(statement) };
}

/** The statement's facts, if this key signed it as a statement of this format. */
export function openStatement<Facts extends { format: string }>(
  pem: string,
  { statement, signature }: Signed,
  format: Facts['format'],
): Facts | undefined {
  const signed = checkerOf(pem)(statement, signature);
  const facts = signed ? unlessThrown<Facts>(() => JSON.parse(statement)) : undefined;
  return facts?.format === format ? facts : undefined;
}
