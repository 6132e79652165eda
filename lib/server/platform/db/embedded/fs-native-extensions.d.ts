// Pinned below 1.6, whose binary crashes Node 20 when it loads.
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on an open file, or returns false if another descriptor holds it. */
  export function tryLock(descriptor: number): boolean;
}
