import { svg } from "./dom.js";

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z";
const PATHS = {
  glass: "M4 2h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2V4a2 2 0 0 1 2-2zM5 8l3-3M6.5 11l4.5-4.5",
  overview: "M2.5 2.5h11v11h-11zM2.5 6h11M6 6v7.5",
  plan: "M6 4h7.5M6 8h7.5M6 12h7.5M2.5 4h.5M2.5 8h.5M2.5 12h.5",
  step: RING,
  turn: "M13 8a5 5 0 1 1-1.7-3.75M12 1.8v3h-3",
  round: "M2.5 3h11v8h-6l-3 2.5v-2.5h-2z",
  call: "M3 4.5l3.5 3.5-3.5 3.5M8.5 12h4.5",
  completion: "M8 2l5 1.8v4c0 3-2 5-5 6.2-3-1.2-5-3.2-5-6.2v-4z",
  signal: "M8 8a2.5 2.5 0 1 0 0-5 2.5 2.5 0 0 0 0 5zM3 13.5c.7-4.6 9.3-4.6 10 0",
  review: `${RING}M6.2 6.4c.2-2 3.6-2 3.6 0 0 1.2-1.8 1.2-1.8 2.6M8 11v.2`,
  note: `${RING}M8 7.5v3.5M8 5v.2`,
  decision: "M8 2l6 6-6 6-6-6z",
  end: "M4 14V2.5h8l-1.5 3 1.5 3H4",
  good: `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
  bad: `${RING}M6 6l4 4M10 6l-4 4`,
  warn: "M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.3v.2",
  waiting: `${RING}M6.5 6v4M9.5 6v4`,
  cancelled: `${RING}M3.8 12.2l8.4-8.4`,
  running: "M14 8a6 6 0 1 1-6-6",
  chevron: "M6 4l4 4-4 4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.4 3.4",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  outside: "M7 3.5H3v9.5h9.5V9M9.5 2.5h4v4M13.5 2.5L8 8",
  theme: "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7z",
  keys: "M1.5 4h13v8h-13zM4 6.7h.2M6.6 6.7h.2M9.2 6.7h.2M11.8 6.7h.2M5 9.6h6",
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  fork: "M4.5 2v12M11.5 2v2.5c0 3.5-7 2-7 6",
};

export function icon(name) {
  return svg(`svg.icon.is-${name}`, { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
