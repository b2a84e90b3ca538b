// How the gene table's columns are titled and written. Their meanings are in column_key.py.

const NUCLEOTIDE = /^([A-Z]{2}_\d+|[A-Z]{1,2}\d{5,8})(\.\d+)?$/;
const minus = (digits) => digits.replace("-", "−");
const signed = (value) => minus(value.toFixed(Math.abs(value) < 10 ? 2 : 1));
// A trend for one unit of a large number, such as a dose, may be tiny.
const change = (value) => (value && Math.abs(value) < 0.01 ? minus(value.toPrecision(2)) : signed(value));
const percent = (value) => `${Number((100 * value).toFixed(1))}%`;
const yesOrNo = (value) => (value ? "yes" : "no");
const small = (value) =>
  value && value < 0.001 ? value.toExponential(1).replace("-", "\u2011") : value.toPrecision(2);
// `shown` is the least width of window at which the gene table has the column.
const COLUMNS = {
  within: { title: "Level", shown: "narrow" },
  group: { title: "Class", shown: "narrow" },
  rank: { title: "Rank", format: (value) => value.toLocaleString("en"), shown: "medium" },
  symbol: { title: "Gene", shown: "narrow" },
  gene: { title: "Id", shown: "wide" },
  accession: { title: "Accession", shown: "wide" },
  gene_name: { title: "Name", shown: "medium" },
  direction: { title: "Direction", shown: "wide" },
  log2_fold_change: { title: "Log₂ fold change", format: change, falling: true, shown: "narrow" },
  hazard_ratio: { title: "Hazard ratio", format: signed, falling: true, shown: "narrow" },
  q_value: { title: "q\u2011value", format: small, shown: "narrow" },
  frequency: { title: "Frequency in models", format: percent, falling: true, shown: "medium" },
  selected: { title: "Selected", format: yesOrNo, falling: true, shown: "medium" },
  same_direction_in_cohorts: {
    title: "Same direction in all cohorts",
    format: yesOrNo,
    falling: true,
    shown: "wide",
  },
  statistic: { title: "z\u2011score", format: signed },
  q_value_given_labels: { title: "q\u2011value, labels as given", format: small },
  log2_fold_change_corrected: { title: "Log₂ fold change, labels corrected", format: signed },
  log2_fold_change_in_level: {
    title: "In this level",
    format: signed,
    falling: true,
    shown: "wide",
  },
  log2_fold_change_in_others: {
    title: "In the other",
    format: signed,
    falling: true,
    shown: "wide",
  },
  mean_in: { title: "Mean in the class", format: signed },
  mean_out: { title: "Mean in the others", format: signed },
  pct_in: { title: "Detected in the class", format: percent },
  pct_out: { title: "Detected in the others", format: percent },
};

const LABELS_MARK = "†";
const dependsOnLabels = (row, { columns }) => columns.depends_on_overruled_labels?.at(row) ?? false;

function written(key, row, data) {
  const value = data.columns[key].at(row);
  if (isBlank(value)) return "";
  if (key !== "q_value") return (COLUMNS[key].format ?? String)(value);
  if (!data.columns.tested.at(row)) return "not tested";
  return (dependsOnLabels(row, data) ? `${LABELS_MARK}\u00a0` : "") + small(value);
}

// What the columns `keys` mean, as the terms of a list. Names need no explaining.
function keyTo(keys, { columns, about }) {
  const entries = keys
    .filter((key) => columns[key].kind !== "name")
    .map((key) => [COLUMNS[key].title, about.meanings[key]]);
  if (columns.depends_on_overruled_labels)
    entries.push([LABELS_MARK, about.meanings.depends_on_overruled_labels]);
  return entries.map(([title, meaning]) =>
    element("div", {}, element("dt", {}, title), " ", element("dd", {}, meaning)),
  );
}

function ncbiLink(accession) {
  const id = accession.split(/[\s,;/]+/)[0];
  const path = NUCLEOTIDE.test(id)
    ? `nuccore/${id}`
    : `search/all/?term=${encodeURIComponent(id.replace(/^(ENS\w+)\.\d+$/, "$1"))}`;
  return element(
    "a",
    { href: `https://www.ncbi.nlm.nih.gov/${path}`, target: "_blank", rel: "noreferrer" },
    accession,
  );
}
