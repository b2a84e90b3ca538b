// A gene's survival curves. The same as `gene` in charts/survival.py, which gives the axes.

// Kaplan and Meier's steps and the marks of censored times, for patients in the order of time.
function survivalCurve(times, events) {
  const [steps, censored] = [
    { x: [0], y: [1] },
    { x: [], y: [] },
  ];
  let share = 1;
  times.forEach((time, n) => {
    if (events[n]) {
      steps.x.push(time, time);
      steps.y.push(share, (share *= 1 - 1 / (times.length - n)));
    } else {
      censored.x.push(time, time, null);
      censored.y.push(share - 0.012, share + 0.012, null);
    }
  });
  steps.x.push(times.at(-1));
  steps.y.push(share);
  return [steps, censored];
}

function survivalChart(gene, data) {
  const { genes, times, events, x, y, heights, size, note, colours } = data.survival;
  const place = genes.indexOf(gene);
  if (place < 0) return null;
  const start = place * Math.ceil(times.length / 8);
  const isHigh = (n) => (data.halves[start + (n >> 3)] >> (n & 7)) & 1;
  const label = (text, at, height, style) => ({ kind: "Label", text, x: at, y: height, ...style });
  const marks = [
    { kind: "Line", x: x.limits, y: [0, 0], colour: "#CCCCCC", width: 0.8 },
    label("Still at risk", x.limits[0] / 2, heights[0], { align: "left", colour: "#000000" }),
  ];
  ["low", "high"].forEach((name, side) => {
    const own = [...times.keys()].filter((n) => isHigh(n) === side);
    if (!own.length) return;
    own.sort((a, b) => times[a] - times[b] || events[b] - events[a]);
    const [ownTimes, colour] = [own.map((n) => times[n]), colours[side]];
    const [steps, censored] = survivalCurve(
      ownTimes,
      own.map((n) => events[n]),
    );
    marks.push(
      { kind: "Line", ...steps, colour, width: 1.4, name: `${name} expression` },
      { kind: "Line", ...censored, colour, width: 0.5 },
    );
    for (const tick of x.ticks) {
      const count = ownTimes.filter((time) => time >= tick).length.toLocaleString("en");
      marks.push(label(count, tick, heights[side + 1], { align: "center", colour }));
    }
  });
  return { title: `Survival by ${geneTitle(gene, data).slice(0, 40)}`, note, x, y, size, marks };
}
