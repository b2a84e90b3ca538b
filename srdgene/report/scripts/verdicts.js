// What the page answers for a gene: in its own view, and for each name of a search.

const MOST_VERDICT_NAMES = 60;
const MOST_PLACES = 3;
const distinct = (values) => [...new Set(values)];

function someOf(texts, most, separator) {
  const more = texts.length > most ? ` and ${texts.length - most} more` : "";
  return texts.slice(0, most).join(separator) + more;
}

// The selected rows first, then by rank.
function byMerit(rows, { columns: { selected, rank } }) {
  return [...rows].sort((a, b) => selected.at(b) - selected.at(a) || rank.at(a) - rank.at(b));
}

// As in "up in treated (B cells)".
function directionInWords(row, { columns, about }) {
  const base = about.baseLevel ? `, relative to ${about.baseLevel}` : "";
  const level = columns.within ? ` (${columns.within.at(row)}${base})` : "";
  return `${columns.direction.at(row)} in ${about.classWords[columns.group.at(row)]}${level}`;
}

function whyUntested(rows, { columns }) {
  const hasQValues = rows.some((row) => columns.q_value.at(row) !== null);
  return hasQValues ? "too rare or constant to test" : "not tested";
}

function geneVerdict(rows, data) {
  const { columns, about } = data;
  const selected = rows.filter(columns.selected.at);
  const places = selected.map((row) => directionInWords(row, data));
  if (selected.length) return `Selected: ${someOf(places, MOST_PLACES, "; ")}.`;
  return rows.some(columns.tested.at)
    ? `Not selected: its q-value is above ${about.fdr}. That is a lack of evidence, and no proof that it does not differ.`
    : `Measured, but ${whyUntested(rows, data)}.`;
}

// The `title` under which a name stands, its place in their `order`, and the `details` after it.
// `rows` are those of its genes in the class and level that are in `view`.
function verdictOn(name, { own, described }, rows, view, data) {
  const { columns, about } = data;
  if (!own.length) return absence(described, data);
  const selected = rows.filter(columns.selected.at);
  const gene = rows.length ? data.genes[rows[0]] : own[0];
  const isOtherName = keyOf(data.nameOf(gene)) !== keyOf(name);
  const details = isOtherName ? [`as ${data.nameOf(gene)}`] : [];
  if (selected.length) {
    const nGenes = distinct(selected.map((row) => data.genes[row])).length;
    if (nGenes < own.length) details.push(`${nGenes} of its ${own.length} ${about.featureNoun}s`);
    if (selected.every((row) => dependsOnLabels(row, data)))
      details.push("rests on overruled labels");
    const places = distinct(selected.map((row) => directionInWords(row, data)));
    if (view.isOneList && places.length === 1)
      return { order: 0, title: `Selected, ${places[0]}`, details };
    return {
      order: 1,
      title: "Selected",
      details: [...details, someOf(places, MOST_PLACES, "; ")],
    };
  }
  const where = view.name ? ` in ${view.name}` : "";
  if (rows.some(columns.tested.at))
    return { order: 2, title: `Tested, but not selected${where}`, details };
  const isCutOff = !rows.length && !about.hasAllRows && gene < data.positions.length;
  const title = isCutOff
    ? `Not among this page’s rows${where}, but in genes.tsv`
    : `Measured, but ${whyUntested(rows, data)}${where}`;
  return { order: 3, title, details };
}

function absence(described, { about, nameOf }) {
  let title = "Not measured under this name";
  if (about.isMostlyUnnamed) title = "Not found, though it may be among the genes without a name";
  if (!about.hasAllGenes) title = "Not on this page, which holds only the best ranked genes";
  const others = someOf(distinct(described.map(nameOf)), MOST_PLACES, ", ");
  return { order: 4, title, details: others ? [`a word in the full name of ${others}`] : [] };
}

// `view` has the class and level that were chosen, and the rows that are `shown`.
function verdicts({ asked, genes }, view, data, clearFilters) {
  const rowsOf = new Map([...genes].map((gene) => [gene, []]));
  data.genes.forEach((gene, row) => {
    if (rowsOf.has(gene) && view.holds(row)) rowsOf.get(gene).push(row);
  });
  const shown = new Set(view.shown);
  const isHidden = (rows) => rows.length > 0 && !rows.some((row) => shown.has(row));
  const [answers, hidden] = [[], []];
  for (const [name, found] of asked) {
    const rows = byMerit(
      found.own.flatMap((gene) => rowsOf.get(gene)),
      data,
    );
    answers.push({ name, ...verdictOn(name, found, rows, view, data) });
    if (isHidden(rows)) hidden.push(name);
  }
  const lists = new Map();
  for (const { name, title, details } of answers.sort((a, b) => a.order - b.order)) {
    if (!lists.has(title)) lists.set(title, []);
    lists.get(title).push(details.length ? `${name} (${details.join("; ")})` : name);
  }
  function item(title, names) {
    const count = asked.size > 1 ? ` (${names.length})` : "";
    const heading = element("b", {}, `${title}${count}:`);
    return element("li", {}, heading, ` ${someOf(names, MOST_VERDICT_NAMES, ", ")}. `);
  }
  const items = [...lists].map(([title, names]) => item(title, names));
  const nHidden = [...rowsOf.values()].filter(isHidden).length;
  if (!hidden.length && !shown.size && nHidden) hidden.push(counted(nHidden, "gene"));
  if (hidden.length) {
    items.push(item("Hidden by a filter", hidden));
    items.at(-1).append(linkButton("Clear the filters", clearFilters));
  }
  return items;
}
