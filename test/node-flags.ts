/**
 * V8 spends over a second optimising the parts of PGlite that run at its start, which a short-lived process never earns
 * back. With this, only what stays hot is optimised. A benchmark runs Node as a user does.
 */
export const NODE_FLAGS = process.env.BENCHMARK === '1' ? [] : ['--wasm-tiering-budget=200000000'];
