byId("gene-view").onclick = ({ target, clientX: x, clientY: y }) => {
  const box = target.getBoundingClientRect();
  if (target.open && (x < box.left || x > box.right || y < box.top || y > box.bottom))
    target.close();
};
unpack().then(
  (data) => {
    if (data.about.hasResponse) COLUMNS.group.title = "Outcome";
    showFigures(data);
    showTable(data);
    document.body.onclick = (event) => {
      const position = event.target.dataset.position;
      if (position === undefined) return;
      event.preventDefault();
      showGene(data.positions.indexOf(Number(position)), data);
    };
  },
  () =>
    (byId("status").textContent =
      "This browser is too old for the figures and the table; see genes.tsv."),
);
