import type { StateName } from '../../machines/states.js';
import type { Answer } from './client.js';
import { toneOf } from './parts.js';

export const PATH: StateName[] = ['simulated', 'approved', 'signed', 'broadcast', 'confirmed'];
export const ENDINGS: StateName[] = [
  'rejected',
  'expired',
  'cancelled',
  'failed',
  'replaced',
  'partial',
  'unknown',
];

const BOX = { width: 96, height: 30 };
const [WIDTH, HEIGHT, LEFT, RIGHT] = [320, 330, 30, 220];

type Point = { x: number; y: number };

/** The usual path runs down the left, and the other endings stand on the right. */
function layOut(states: Set<string>): Map<string, Point> {
  const column = (names: string[], x: number) =>
    names.map(
      (name, row) => [name, { x, y: 17 + (row * (HEIGHT - 34)) / Math.max(names.length - 1, 1) }] as const,
    );
  const among = (names: string[]) => names.filter((name) => states.has(name));
  return new Map([...column(among(PATH), LEFT), ...column(among(ENDINGS), RIGHT)]);
}

function curve(from: Point, to: Point, isNext: boolean): string {
  if (from.x !== to.x) {
    const [start, middle] = [from.x + BOX.width, (from.x + BOX.width + to.x) / 2];
    return `M${start} ${from.y} C${middle} ${from.y} ${middle} ${to.y} ${to.x - 2} ${to.y}`;
  }
  if (isNext) return `M${from.x + BOX.width / 2} ${from.y + BOX.height / 2} V${to.y - BOX.height / 2 - 2}`;
  return `M${from.x} ${from.y} C0 ${from.y} 0 ${to.y} ${to.x - 2} ${to.y}`;
}

/** The request's own machine, with the path that it took. */
export function Diagram({ arrows, lines }: Answer<'timeline'>) {
  const places = layOut(new Set(arrows.flatMap(({ from, to }) => [from, to])));
  const order = [...places.keys()];
  const visited: string[] = ['simulated', ...lines.map(({ state }) => state)].filter(
    (state, index, all) => state !== all[index - 1],
  );
  const wasTaken = (from: string, to: string) =>
    visited.some((state, at) => state === from && visited[at + 1] === to);
  const drawn = arrows
    .map(({ from, to }) => ({ from, to, isTaken: wasTaken(from, to) }))
    .sort((a, b) => Number(a.isTaken) - Number(b.isTaken));
  const label = `States: ${visited.join(', then ')}`;
  function classOf(state: string): string {
    if (state === visited.at(-1)) return `current ${toneOf(state)}`;
    return visited.includes(state) ? 'visited' : '';
  }
  return (
    <svg class="diagram" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={label}>
      {['untaken', 'taken'].map((id) => (
        <marker
          key={id}
          id={id}
          class={id}
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          orient="auto"
          markerUnits="userSpaceOnUse"
          markerWidth="8"
          markerHeight="8"
        >
          <path d="M0 0L8 4L0 8z" />
        </marker>
      ))}
      {drawn.map(({ from, to, isTaken }) => {
        const [start, end, look] = [places.get(from), places.get(to), isTaken ? 'taken' : 'untaken'];
        const d = start && end && curve(start, end, order.indexOf(to) === order.indexOf(from) + 1);
        return <path key={`${from} ${to}`} class={`arrow ${look}`} d={d} marker-end={`url(#${look})`} />;
      })}
      {[...places].map(([state, { x, y }]) => (
        <g key={state} class={classOf(state)}>
          <rect x={x} y={y - BOX.height / 2} {...BOX} rx="15" />
          <text x={x + BOX.width / 2} y={y}>
            {state}
          </text>
        </g>
      ))}
    </svg>
  );
}
