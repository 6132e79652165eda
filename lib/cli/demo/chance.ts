/** Dice that fall the same way in every demo. */
let state = 20_240_611;

/** From 0 up to 1, by the Lehmer generator. */
export function chance(): number {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
}

export const between = (least: number, most: number): number => least + Math.floor(chance() * (most - least + 1));

export const oneOf = <Item>(items: readonly Item[]): Item => items[between(0, items.length - 1)] as Item;
