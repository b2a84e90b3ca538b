// One gene's view: its values and its evidence.

// With its id, if several probes share its symbol.
function geneTitle(gene, { names: { symbol, gene: ids }, nameOf }) {
  const isShared =
    symbol[gene] && symbol.indexOf(symbol[gene]) !== symbol.lastIndexOf(symbol[gene]);
  return isShared ? `${symbol[gene]} (${ids[gene]})` : nameOf(gene);
}

// The same as `gene` in charts/values.py. Without room for a gene's samples, it has the summary.
function geneChart(gene, data) {
  if (data.survival) return survivalChart(gene, data);
  const summary = data.summariesOf(gene);
  if (!summary) return null;
  const { unit, classes, colours, note, samples, suspect, codes, heights } = data.values;
  const dots = data.dotsOf(gene)?.values ?? [];
  const points = (keep, style) => {
    const own = [...dots.keys()].filter((n) => dots[n] !== null && keep(n));
    const [x, y, tips] = [dots, heights, samples].map((values) => own.map((n) => values[n]));
    return { kind: "Points", x, y, tips, ...style };
  };
  const marks = colours.map((colour, code) =>
    points((n) => codes[n] === code, { colour, size: 3.5 }),
  );
  const ringed = points((n) => suspect[n], {
    colour: "#000000",
    size: 7,
    hollow: true,
    name: data.about.suspectName,
  });
  if (ringed.x.length) marks.push(ringed);
  const [means, highs] = [
    summary.values.slice(0, classes.length),
    summary.values.slice(classes.length),
  ];
  const strokes = (ends, style) => {
    const [x, y] = [0, 1].map((side) =>
      means.flatMap((mean, row) => (mean === null ? [] : [...ends(mean, row)[side], null])),
    );
    return { kind: "Line", colour: "#000000", x, y, ...style };
  };
  const lowest = data.detected ? 0 : -Infinity;
  const spreads = strokes(
    (mean, row) => [
      [Math.max(2 * mean - highs[row], lowest), highs[row]],
      [row, row],
    ],
    { width: 1, name: "mean ± SD" },
  );
  marks.push(
    spreads,
    strokes(
      (mean, row) => [
        [mean, mean],
        [row - 0.35, row + 0.35],
      ],
      { width: 2 },
    ),
  );
  const known = [...dots, ...spreads.x].filter((value) => value !== null);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  const room = 0.05 * (high - low) || 0.5;
  const names = classes.map((name, row) =>
    data.detected ? `${name} (${data.detected[summary.place * classes.length + row]}%)` : name,
  );
  return {
    title: geneTitle(gene, data).slice(0, 40),
    note: dots.length
      ? note
      : `Single ${data.about.sampleNoun}s are kept for the leading genes only`,
    x: { label: unit, limits: [low - room, high + room] },
    y: {
      label: data.detected ? `${COLUMNS.group.title} (detected in)` : "",
      limits: [classes.length - 0.5, -0.5],
      names,
    },
    size: [330, Math.max(22 * classes.length, 140)],
    marks,
  };
}

function cardTable(titles, rows, nTexts) {
  const kind = (place) => ({ className: place < nTexts ? "" : "number" });
  const cells = (row) =>
    row.map((value, place) => {
      const td = element("td", kind(place), value);
      td.dataset.title = titles[place];
      return td;
    });
  const head = element(
    "tr",
    {},
    ...titles.map((title, place) => element("th", kind(place), title)),
  );
  const body = rows.map((row) => element("tr", {}, ...cells(row)));
  return element(
    "table",
    { className: "cards" },
    element("thead", {}, head),
    element("tbody", {}, ...body),
  );
}

function withInterval(columns, key, row) {
  const [value, low, high] = ["", "_low", "_high"].map((end) => columns[key + end].at(row));
  if (value === null) return "–";
  const format = COLUMNS[key]?.format ?? signed;
  return (
    format(value) +
    (low === null || high === null ? "" : ` (${format(low)}\u00a0to\u00a0${format(high)})`)
  );
}

function cohortEvidence(rows, { columns, about }) {
  const lines = rows.flatMap((row) =>
    about.cohorts.map((cohort) => [
      cohort,
      columns.group.at(row),
      withInterval(columns, `effect_${cohort}`, row),
    ]),
  );
  return cardTable(["Cohort", COLUMNS.group.title, "Difference in SDs (95% interval)"], lines, 2);
}

function evidence(rows, data) {
  const { columns } = data;
  const has = (key) => rows.some((row) => !isBlank(columns[key]?.at(row) ?? null));
  const effects = ["log2_fold_change", "hazard_ratio"].filter(has);
  const effect = effects.length ? effects : ["mean_in", "mean_out"];
  const given = rows.some(
    (row) => columns.q_value_given_labels?.at(row) !== columns.q_value.at(row),
  )
    ? ["q_value_given_labels"]
    : [];
  const who = columns.within
    ? ["within", ...(columns.group.texts.length > 1 ? ["group"] : [])]
    : ["group"];
  const shown = [
    ...who,
    ...effect,
    "log2_fold_change_corrected",
    "log2_fold_change_in_level",
    "log2_fold_change_in_others",
    "q_value",
    ...given,
    "frequency",
    "pct_in",
    "pct_out",
    "rank",
    "selected",
    "same_direction_in_cohorts",
  ].filter(has);
  const titles = shown.map(
    (key) => COLUMNS[key].title + (columns[`${key}_low`] ? " (95% interval)" : ""),
  );
  return cardTable(
    titles,
    rows.map((row) =>
      shown.map((key) =>
        columns[`${key}_low`] ? withInterval(columns, key, row) : written(key, row, data),
      ),
    ),
    who.length,
  );
}

function showGene(gene, data) {
  if (gene < 0) return;
  const [view, name, { names }] = [byId("gene-view"), data.nameOf(gene), data];
  const rows = byMerit(
    [...data.genes.keys()].filter((row) => data.genes[row] === gene),
    data,
  );
  const [id, accession] = [names.gene[gene], names.accession[gene]];
  const others = [
    names.gene_name[gene],
    id !== name && id !== accession && id,
    accession && ncbiLink(accession),
  ];
  byId("gene-title").textContent = name;
  byId("gene-names").replaceChildren(
    ...others
      .filter(Boolean)
      .flatMap((other) => [" · ", other])
      .slice(1),
  );
  byId("gene-verdict").textContent = geneVerdict(rows, data);
  byId("gene-evidence").replaceChildren(evidence(rows, data));
  if (data.about.cohorts.length) byId("gene-evidence").append(cohortEvidence(rows, data));
  const remark = (words) =>
    byId("gene-evidence").append(element("p", { className: "muted" }, words));
  const { meanings, hasAllRows } = data.about;
  if (rows.some((row) => dependsOnLabels(row, data)))
    remark(`${LABELS_MARK} ${meanings.depends_on_overruled_labels}`);
  if (rows.length && data.columns.frequency)
    remark(`${COLUMNS.frequency.title}: ${meanings.frequency}`);
  if (!hasAllRows) remark("Rows that are not here are in genes.tsv.");
  if (!view.open) view.showModal();
  fitTables();
  const [chart, holder] = [geneChart(gene, data), element("div", { className: "chart" })];
  const caption = element(
    "figcaption",
    {},
    ...(chart
      ? saveButtons(holder, () => geneTitle(gene, data))
      : ["This page does not hold the gene’s values."]),
  );
  if (chart) showChart(holder, chart, byId("gene-names").clientWidth, data);
  view.querySelector("figure").replaceChildren(...(chart ? [holder] : []), caption);
  view.scrollTop = 0;
}
