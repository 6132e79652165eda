/** A drawing is laid out anew as its steps change. This keeps a step that the reader could see where it was on the screen. */
import { type RefObject, useLayoutEffect, useRef } from 'react';
import type { GraphNode } from '@/lib/api/runs/graph-answers';
import { type Layout, NODE } from '@/lib/client/runs/graph-layout';

type Point = ReturnType<Layout['cornerOf']>;

/** A step's number can change as branches grow, and its place in the log cannot. */
export const keyOf = ({ run, seq }: GraphNode): string => `${run} ${seq}`;

interface Drawn {
  focus: string | undefined;
  corners: Map<string, Point>;
  /** The drawing's top left corner, from the frame's. */
  origin: Point;
}

function originIn(frame: HTMLElement, drawing: HTMLElement): Point {
  const [outer, inner] = [frame.getBoundingClientRect(), drawing.getBoundingClientRect()];
  return { x: inner.left - outer.left, y: inner.top - outer.top };
}

/** Scrolls the drawing's corner to `x` and `y`, with whatever blank room around the drawing that takes. */
function placeAt(frame: HTMLElement, drawing: HTMLElement, { x, y }: Point): void {
  const sides = [y, frame.clientWidth - x - drawing.offsetWidth, frame.clientHeight - y - drawing.offsetHeight, x];
  const padding = sides.map((room) => `${Math.max(0, room)}px`).join(' ');
  Object.assign((drawing.parentElement as HTMLElement).style, { margin: '0', padding });
  frame.scrollTo(Math.max(0, -x), Math.max(0, -y));
}

interface SteadyDrawing {
  /** Scrolls. */
  frame: RefObject<HTMLDivElement | null>;
  /** Its parent is given the blank room. */
  drawing: RefObject<HTMLDivElement | null>;
}

export function useSteadyDrawing(
  nodes: readonly GraphNode[],
  layout: Layout,
  focusIdx: number | undefined,
): SteadyDrawing {
  const [frame, drawing] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const drawn = useRef<Drawn>(undefined);

  useLayoutEffect(() => {
    const [box, inner] = [frame.current as HTMLElement, drawing.current as HTMLElement];
    const corners = new Map(nodes.map((node) => [keyOf(node), layout.cornerOf(node.idx)]));
    const focus = nodes.filter(({ idx }) => idx === focusIdx).map(keyOf)[0];
    const shows = (origin: Point, { x, y }: Point): boolean =>
      origin.x + x + NODE.width > 0 &&
      origin.x + x < box.clientWidth &&
      origin.y + y + NODE.height > 0 &&
      origin.y + y < box.clientHeight;

    const before = drawn.current;
    for (const key of [focus ?? '', ...corners.keys()]) {
      const [was, now] = [before?.corners.get(key), corners.get(key)];
      if (!before || !was || !now || !shows(before.origin, was)) continue;
      placeAt(box, inner, { x: before.origin.x + was.x - now.x, y: before.origin.y + was.y - now.y });
      break;
    }
    const [wanted, origin] = [corners.get(focus ?? ''), originIn(box, inner)];
    if (wanted && focus !== before?.focus && !(before && shows(origin, wanted)))
      box.scrollBy(
        origin.x + wanted.x - (box.clientWidth - NODE.width) / 2,
        origin.y + wanted.y - box.clientHeight / 2,
      );

    const now = { focus, corners, origin: originIn(box, inner) };
    drawn.current = now;
    const track = (): void => void Object.assign(now, { origin: originIn(box, inner) });
    const resizes = new ResizeObserver(track);
    resizes.observe(box);
    box.addEventListener('scroll', track);
    return () => {
      resizes.disconnect();
      box.removeEventListener('scroll', track);
    };
  }, [nodes, layout, focusIdx, frame, drawing]);
  return { frame, drawing };
}
