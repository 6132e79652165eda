/**
 * Names for where a step stands in its family. They come from the code alone, never from run ids or log positions, so
 * each try of a loop's pass gives the same names to the same places.
 */

export interface Position {
  /** Each loop pass around the step, outermost first, with which try of it this is, from 0. */
  tries: [id: string, tryNumber: number][];
  /** The line of steps, one after another, that the step is on. */
  lane: string;
}

/** In the body of a run that nothing else started. */
export const TOP: Position = { tries: [], lane: '' };

/** In a branch or a nested workflow that is started from this position. */
export function below({ tries, lane }: Position, name: string): Position {
  return { tries, lane: lane ? `${lane}/${name}` : name };
}

/** In one try of a pass, such as `refund@2`, of the loop at this position. */
export function inPass(loop: Position, pass: string, tryNumber: number): Position {
  const { tries, lane } = below(loop, pass);
  return { tries: [...tries, [lane, tryNumber]], lane };
}
