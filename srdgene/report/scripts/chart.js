// A chart of charts/chart.py as SVG. It is made of shapes and text with their own attributes, so
// that it looks the same, and as sharp, in any program that opens it.

const FONT = "Arial, Helvetica, sans-serif";
const [SMALL, NORMAL, LINE] = [11, 12.5, 16];
const ruler = document.createElement("canvas").getContext("2d");

function widthOf(texts, font = `${SMALL}px`) {
  ruler.font = `${font} ${FONT}`;
  return Math.max(0, ...texts.map((words) => ruler.measureText(words).width));
}

function wrapped(words, room, font) {
  const lines = [];
  for (const word of words.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && widthOf([longer], font) <= room) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

function ticksOf(axis, most) {
  if (axis.names)
    return axis.names.map((name, n) => ({ at: axis.ticks?.[n] ?? n, name, gene: axis.genes?.[n] }));
  const [low, high] = [Math.min(...axis.limits), Math.max(...axis.limits)];
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const round = [1, 2, 5, 10]
    .map((factor) => factor * power)
    .find((step) => step >= (high - low) / most);
  const step = axis.scale === "whole" ? Math.max(round, 1) : round;
  const format = {
    style: axis.scale === "percent" ? "percent" : "decimal",
    maximumSignificantDigits: 6,
  };
  const ticks = [];
  for (let n = Math.ceil(low / step) || 0; n * step <= high; n++) {
    ticks.push({ at: n * step, name: (n * step).toLocaleString("en", format).replace("-", "−") });
  }
  return ticks;
}

function placing(axis, from, to) {
  const scaled = axis.scale === "log" ? Math.log : Number;
  const [first, last] = axis.limits.map((limit) => scaled(limit));
  return (value) => near(from + ((to - from) * (scaled(value) - first)) / (last - first));
}

// With its genes down the page, a wide grid fits a narrow window.
function turned(chart) {
  const marks = chart.marks.map((mark) =>
    mark.kind === "Cells"
      ? {
          ...mark,
          values: mark.values[0].map((_, column) => mark.values.map((row) => row[column])),
        }
      : { ...mark, x: mark.y, y: mark.x, shape: mark.shape === "<" ? "^" : mark.shape },
  );
  const reversed = (axis) => ({ ...axis, limits: [axis.limits[1], axis.limits[0]] });
  return {
    ...chart,
    marks,
    x: reversed(chart.y),
    y: reversed(chart.x),
    size: [chart.size[1], chart.size[0]],
    blocks: null,
    sideBlocks: chart.blocks,
  };
}

// Whether the names of the ticks must stand on end to fit between `from` and `to`.
function areCrowded(ticks, x, from, to) {
  const longest = widthOf(ticks.map((tick) => tick.name));
  return ticks.some(({ at }, n) => {
    const gap = Math.abs(x(at) - (n ? x(ticks[n - 1].at) : 2 * from - x(at)));
    return longest + 4 > Math.min(gap, 2 * (to - x(at)));
  });
}

// The colour bar and the named marks, in lines under the axes. Returns the shapes and their end.
function legend(chart, top, width) {
  const keys = chart.marks
    .filter((mark) => mark.name)
    .map((mark) => ({
      name: mark.name,
      room: 24,
      sample(x, y) {
        const sample = {
          x: mark.kind === "Points" ? [9] : [0, 18],
          y: [0, 0],
          low: [-4, -4],
          high: [4, 4],
        };
        return MARKS[mark.kind](
          { ...mark, ...sample },
          (at) => x + at,
          (at) => y + at,
        );
      },
    }));
  if (chart.scale) {
    const [low, high] = chart.scale.limits;
    const [first, last] = [low, high].map((limit) =>
      String(Number(limit.toPrecision(2))).replace("-", "−"),
    );
    const values = [Array.from({ length: 32 }, (_, n) => low + ((high - low) * n) / 31)];
    const start = widthOf([first]) + 4;
    const bar = (x, y) =>
      MARKS.Cells(
        { values },
        (at) => near(x + start + 2.5 * (at + 0.5)),
        (at) => y + 9 * at,
        chart.scale,
      );
    keys.unshift({
      name: `${last} (${chart.scale.label})`,
      room: start + 84,
      sample: (x, y) => [text(first, x, y), ...bar(x, y)],
    });
  }
  let [x, y] = [2, top + LINE / 2];
  const shapes = keys.flatMap(({ name, room, sample }) => {
    const length = room + widthOf([name]);
    if (x > 2 && x + length > width) [x, y] = [2, y + LINE];
    const drawn = [...sample(x, y), text(name, x + room, y)];
    x += length + 14;
    return drawn;
  });
  return [shapes, keys.length ? y + LINE : top];
}

// Returns the SVG, as near to `room` wide as its labels allow, and where its points lie.
function drawChart(chart, room) {
  const height = chart.size[1] * PX;
  const yTicks = ticksOf(chart.y, 7);
  const left = widthOf(yTicks.map((tick) => tick.name)) + (chart.y.label ? 30 : 12);
  const nNames = chart.x.scale === "log" ? 0 : (chart.x.names?.length ?? 0);
  const least = Math.max(
    nNames * (chart.marks.some((mark) => mark.kind === "Label") ? 22 : 11.5),
    170,
  );
  if (left + least + 14 > room && chart.scale && nNames > yTicks.length + 1)
    return drawChart(turned(chart), room);
  const [topTicks, sideTicks] = [chart.blocks, chart.sideBlocks].map((axis) =>
    axis ? ticksOf(axis) : [],
  );
  const [topNames, sideNames] = [topTicks, sideTicks].map((ticks) =>
    widthOf(ticks.map((tick) => tick.name)),
  );
  const width = Math.max(
    Math.min(chart.size[0] * PX, room - left - sideNames - 14),
    Math.min(least, chart.size[0] * PX),
  );
  const x = placing(chart.x, left, left + width);
  const isTopCrowded = areCrowded(topTicks, x, left, left + width);
  const titles = wrapped(
    chart.title,
    Math.min(Math.max(left + width, 360), room - 8),
    `bold ${NORMAL}px`,
  );
  const noteAt = 10 + LINE * titles.length;
  const top =
    noteAt + 2 + (chart.note ? LINE : 0) + (isTopCrowded ? topNames + 4 : topTicks.length && LINE);
  const [y, bottom] = [placing(chart.y, top + height, top), top + height];
  const labels = chart.marks.filter((mark) => mark.align === "left");
  const ends = labels.map(
    (mark) => x(mark.x) + widthOf([mark.text], `${mark.bold ? "bold " : ""}${SMALL}px`),
  );
  const whole =
    8 +
    Math.ceil(
      Math.max(
        left + width + 6 + sideNames,
        ...ends,
        widthOf(titles, `bold ${NORMAL}px`),
        widthOf([chart.note]),
      ),
    );

  const xTicks = ticksOf(chart.x, Math.min(width / 42, 8));
  const longest = widthOf(xTicks.map((tick) => tick.name));
  const isCrowded = nNames > 0 && areCrowded(xTicks, x, left, whole);
  const under = bottom + 8 + (isCrowded ? longest : 12);
  const ofGene = ({ gene }) =>
    gene === undefined ? {} : { class: "clickable", "data-position": gene };
  const upright = (atX, atY) => ({ transform: `rotate(-90 ${near(atX)} ${near(atY)})` });
  const rules = [
    `M${left} ${top}V${bottom}h${width}`,
    ...xTicks.map(({ at }) => `M${x(at)} ${bottom}v4`),
    ...yTicks.map(({ at }) => `M${left} ${y(at)}h-4`),
  ];
  const large = { "font-size": NORMAL };
  const labelAt = Math.min(
    left + width / 2,
    whole - 2 - widthOf([chart.x.label], `${NORMAL}px`) / 2,
  );
  const [keys, end] = legend(chart, under + (chart.x.label ? 26 : 8), whole);
  const svg = shape(
    "svg",
    {
      width: whole,
      height: Math.ceil(end),
      viewBox: `0 0 ${whole} ${Math.ceil(end)}`,
      "font-family": FONT,
      "font-size": SMALL,
    },
    shape("rect", { width: whole, height: Math.ceil(end), fill: "#FFFFFF" }),
    ...titles.map((line, n) =>
      text(line, 2, 10 + LINE * n, "start", { ...large, "font-weight": 700 }),
    ),
    text(chart.note, 2, noteAt, "start", { fill: "#666666" }),
    ...topTicks.map(({ name, at }) =>
      isTopCrowded
        ? text(name, x(at), top - 5, "start", upright(x(at), top - 5))
        : text(name, x(at), top - 10, "middle"),
    ),
    ...sideTicks.map(({ name, at }) => text(name, left + width + 6, y(at))),
    shape("path", { d: rules.join(""), fill: "none", stroke: "#000000" }),
    ...xTicks.map((tick) =>
      isCrowded
        ? text(tick.name, x(tick.at), bottom + 7, "end", {
            ...upright(x(tick.at), bottom + 7),
            ...ofGene(tick),
          })
        : text(tick.name, x(tick.at), bottom + 13, "middle", ofGene(tick)),
    ),
    ...yTicks.map((tick) => text(tick.name, left - 7, y(tick.at), "end", ofGene(tick))),
    text(chart.x.label, labelAt, under + 11, "middle", large),
    text(chart.y.label, 9, top + height / 2, "middle", {
      ...large,
      ...upright(9, top + height / 2),
    }),
    ...chart.marks.flatMap((mark) => MARKS[mark.kind](mark, x, y, chart.scale)),
    ...keys,
  );
  const points = chart.marks.flatMap((mark) =>
    (mark.genes ?? mark.tips ?? []).map((_, n) => ({
      x: x(mark.x[n]),
      y: y(mark.y[n]),
      position: mark.genes?.[n],
      tip: mark.tips?.[n],
    })),
  );
  return { svg, points };
}
