// A chart in its place on the page: it fits the window, answers the mouse, and can be saved.

function showChart(holder, chart, room, data) {
  const { svg, points } = drawChart(chart, room);
  holder.replaceChildren(svg);
  function pointAt(event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      svg.getScreenCTM().inverse(),
    );
    const distance = (point) => Math.hypot(point.x - at.x, point.y - at.y);
    return points
      .filter((point) => distance(point) < 6)
      .sort((a, b) => distance(a) - distance(b))[0];
  }
  const geneOf = (point) =>
    point?.position === undefined ? -1 : data.positions.indexOf(point.position);
  if (!points.length) return;
  svg.onmousemove = (event) => {
    const point = pointAt(event);
    holder.title = geneOf(point) < 0 ? (point?.tip ?? "") : data.nameOf(geneOf(point));
    svg.classList.toggle("clickable", geneOf(point) >= 0);
  };
  svg.onclick = (event) => showGene(geneOf(pointAt(event)), data);
}

// `name` gives the file's name for what is now drawn.
function saveButtons(holder, name) {
  return [
    linkButton(`Save as PNG (${PNG_DPI} dpi)`, () => savePng(name(), holder.firstChild)),
    linkButton("Save as SVG", () => saveSvg(name(), holder.firstChild)),
  ];
}

function showFigures(data) {
  const main = document.querySelector("main");
  const drawers = [...main.querySelectorAll(".chart")].map((holder) => {
    const [figure, name] = [holder.parentNode, holder.dataset.name];
    const choice = figure.querySelector("select");
    const draw = () =>
      showChart(holder, data.charts[name][choice?.selectedIndex ?? 0], main.clientWidth, data);
    choice?.addEventListener("input", draw);
    const fileName = () =>
      [holder.getAttribute("aria-label"), choice?.value].filter(Boolean).join(" ");
    figure.querySelector("figcaption").append(...saveButtons(holder, fileName));
    return draw;
  });
  let width;
  function fit() {
    if (width === main.clientWidth) return;
    width = main.clientWidth;
    for (const draw of drawers) draw();
  }
  fit();
  addEventListener("resize", fit);
}
