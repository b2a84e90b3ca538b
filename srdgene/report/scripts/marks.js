// The marks of charts/chart.py as SVG shapes. `x` and `y` take a value to its place.

const PX = 1.4; // for a point
const DASHES = { "--": [3.7, 1.6], ":": [1, 1.65], "-.": [6.4, 1.6, 1, 1.6] };
const near = (number) => Math.round(number * 100) / 100;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Centred on y.
function text(words, x, y, anchor = "start", attributes = {}) {
  return shape("text", { x: near(x), y: near(y + 4), "text-anchor": anchor, ...attributes }, words);
}

function shade({ limits: [low, high], colours }, value) {
  const level = Math.round(64 * Math.min(Math.max((value - low) / (high - low), 0), 1)) / 64;
  const at = Math.min(level * (colours.length - 1), colours.length - 1.000001);
  const channels = [1, 3, 5].map((start) => {
    const [a, b] = [0, 1].map((next) =>
      parseInt(colours[Math.floor(at) + next].substr(start, 2), 16),
    );
    return Math.round(a + (b - a) * (at % 1));
  });
  return `rgb(${channels})`;
}

function marker(kind, x, y, size) {
  const [r, d] = [near((size * PX) / 2), near(size * PX)];
  const outline = {
    o: `m${-r} 0a${r} ${r} 0 1 0 ${d} 0a${r} ${r} 0 1 0 ${-d} 0z`,
    s: `m${-r} ${-r}h${d}v${d}h${-d}z`,
    "^": `m0 ${-r}l${r} ${d}h${-d}z`,
    v: `m0 ${r}l${r} ${-d}h${-d}z`,
    "<": `m${-r} 0l${d} ${r}v${-d}z`,
  };
  return `M${x} ${y}${outline[kind]}`;
}

const MARKS = {
  Points(mark, x, y, scale) {
    const outlines = mark.x.map((value, n) =>
      value === null
        ? ""
        : marker(mark.shape ?? "o", x(value), y(mark.y[n]), mark.size[n] ?? mark.size),
    );
    const edge = { stroke: "#666666", "stroke-width": 0.4 };
    if (mark.values)
      return outlines.map((d, n) =>
        shape("path", { d, fill: shade(scale, mark.values[n]), ...edge }),
      );
    const paint = mark.hollow ? { fill: "none", stroke: mark.colour } : { fill: mark.colour };
    return [shape("path", { d: outlines.join(""), ...paint })];
  },
  Line(mark, x, y) {
    const isGap = (n) => n < 0 || mark.x[n] === null || mark.y[n] === null;
    const d = mark.x.map((value, n) =>
      isGap(n) ? "" : `${isGap(n - 1) ? "M" : "L"}${x(value)} ${y(mark.y[n])}`,
    );
    const width = near(mark.width * PX);
    const dashes = DASHES[mark.dash]?.map((length) => near(length * Math.max(width, 1))) ?? "none";
    const paint = {
      fill: "none",
      stroke: mark.colour,
      "stroke-width": width,
      "stroke-dasharray": dashes,
    };
    return [shape("path", { d: d.join(""), ...paint, "stroke-linejoin": "round" })];
  },
  Band(mark, x, y) {
    const [low, high] = [mark.low, mark.high].map((side) =>
      side.map((value, n) => `${x(mark.x[n])},${y(value)}`),
    );
    return [
      shape("polygon", {
        points: [...low, ...high.reverse()].join(" "),
        fill: mark.colour,
        opacity: 0.13,
      }),
    ];
  },
  Cells(mark, x, y, scale) {
    const outlines = {};
    mark.values.forEach((values, row) => {
      values.forEach((value, column) => {
        const [left, right, top, bottom] = [
          x(column - 0.5),
          x(column + 0.5),
          y(row - 0.5),
          y(row + 0.5),
        ];
        (outlines[value === null ? mark.colour : shade(scale, value)] ??= []).push(
          `M${left} ${top}H${right}V${bottom}H${left}z`,
        );
      });
    });
    // The hairline covers the seams that some programs leave between squares.
    const paint = (fill) => ({
      fill,
      stroke: fill,
      "stroke-width": 0.15,
      "shape-rendering": "crispEdges",
    });
    return Object.entries(outlines).map(([fill, d]) =>
      shape("path", { d: d.join(""), ...paint(fill) }),
    );
  },
  Label(mark, x, y) {
    const anchor = { left: "start", center: "middle", right: "end" }[mark.align];
    return [
      text(mark.text, x(mark.x), y(mark.y), anchor, {
        fill: mark.colour,
        "font-weight": mark.bold ? 700 : 400,
      }),
    ];
  },
};
