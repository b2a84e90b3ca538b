// The gene table: its order, filters, pages, copies and print.

const PAGE = 25;
const MOST_PRINTED = 500;

// Blanks go last in either direction, and ties stay in the order of rank.
function sortedRows(data, key, sign) {
  const [values, ranks] = [key, "rank"].map((name) =>
    Array.from(data.genes, (_, row) => valueAt(data, name, row)),
  );
  const compare = COLUMNS[key].format
    ? (a, b) => a - b
    : new Intl.Collator("en", { numeric: true }).compare;
  return [...values.keys()].sort(
    (a, b) =>
      isBlank(values[a]) - isBlank(values[b]) ||
      sign * compare(values[a], values[b]) ||
      ranks[a] - ranks[b],
  );
}

function valueAt(data, key, row) {
  return key === "symbol" ? data.nameOf(data.genes[row]) : data.columns[key].at(row);
}

function neededColumns({ columns, names, genes, nameOf }) {
  const needed = {
    symbol: true,
    group: columns.group.texts.length > 1,
    gene: names.gene.some((id, gene) => id !== nameOf(gene) && id !== names.accession[gene]),
  };
  const isFilled = (key) => genes.some((_, row) => !isBlank(columns[key].at(row)));
  return Object.keys(COLUMNS).filter(
    (key) => COLUMNS[key].shown && columns[key] && (needed[key] ?? isFilled(key)),
  );
}

function showTable(data) {
  const [table, keys, { columns }] = [byId("gene-table"), neededColumns(data), data];
  const filters = [...document.querySelectorAll("[data-filter]")].filter(
    (select) => columns[select.dataset.filter]?.texts.length > 1,
  );
  // Without fold changes, the direction is all that says how a gene differs.
  const shown = (key) =>
    key === "direction" && !keys.includes("log2_fold_change") && !keys.includes("hazard_ratio") ? "narrow" : COLUMNS[key].shown;
  const classOf = (key) => `${key} ${shown(key)}${COLUMNS[key].format ? " number" : ""}`;
  let [order, rows, start, search, inSet] = [[], [], 0, null, null];
  // A search puts its best hits first, until a heading is clicked.
  let [sorting, isInSearchOrder] = [null, false];

  function cell(key, row) {
    const value = valueAt(data, key, row);
    let content = written(key, row, data);
    if (key === "symbol") content = linkButton(value, () => showGene(data.genes[row], data));
    if (key === "accession" && value) content = ncbiLink(value);
    return element("td", { className: classOf(key) }, content);
  }

  function fill(page) {
    const line = (row) =>
      element(
        "tr",
        { className: columns.selected.at(row) ? "selected" : "" },
        ...keys.map((key) => cell(key, row)),
      );
    table.tBodies[0].replaceChildren(...page.map(line));
    markLongCells(table);
    fit();
  }

  function fit() {
    table.classList.remove("cramped");
    table.classList.toggle("cramped", table.offsetWidth > table.parentNode.clientWidth);
  }

  function turnTo(first) {
    start = first;
    fill(rows.slice(start, start + PAGE));
    const [from, to, all] = [start + 1, Math.min(start + PAGE, rows.length), rows.length].map((n) =>
      n.toLocaleString("en"),
    );
    byId("status").textContent = rows.length ? `${from} to ${to} of ${all}` : "No rows.";
    byId("previous").disabled = start === 0;
    byId("next").disabled = start + PAGE >= rows.length;
    byId("copied").textContent = "";
  }

  function clearFilters() {
    for (const select of filters) select.value = "";
    byId("only-selected").checked = false;
    keepSet(null);
  }

  // `link` is a set's name in the table of gene sets.
  function keepSet(link) {
    inSet = link && new Set(link.dataset.members.split(" ").map(Number));
    byId("leave-set").hidden = !link;
    byId("leave-set").textContent = link ? `Only ${link.textContent} ✕` : "";
    filter();
  }

  const passes = (selects) => {
    const chosen = selects.filter(({ value }) => value);
    const wanted = chosen.map(({ dataset, value }) => [columns[dataset.filter], value]);
    return (row) => wanted.every(([column, value]) => column.at(row) === value);
  };

  // The class and the level say what a search is about. The other filters only hide rows.
  function view() {
    const selects = filters.filter(({ dataset }) => dataset.filter !== "direction");
    const names = selects.map(({ dataset, value }) =>
      dataset.filter === "group" && value ? data.about.classWords[value] : value,
    );
    return {
      holds: passes(selects),
      name: names.filter(Boolean).join(": "),
      isOneList: names.every(Boolean),
      shown: rows,
    };
  }

  function filter() {
    const query = byId("search").value.trim();
    const found = query ? (search ??= searcher(data))(query) : null;
    const tests = [passes(filters)];
    if (byId("only-selected").checked) tests.push(columns.selected.at);
    if (inSet) tests.push((row) => inSet.has(data.positions[data.genes[row]]));
    if (found) tests.push((row) => found.genes.has(data.genes[row]));
    rows = order.filter((row) => tests.every((test) => test(row)));
    for (const th of table.tHead.rows[0].cells) th.removeAttribute("aria-sort");
    if (isInSearchOrder) {
      const places = new Map([...found.genes].map((gene, place) => [gene, place]));
      rows = byMerit(rows, data).sort(
        (a, b) => places.get(data.genes[a]) - places.get(data.genes[b]),
      );
    } else {
      sorting.th.setAttribute("aria-sort", sorting.falling ? "descending" : "ascending");
    }
    byId("verdicts").replaceChildren(...(found ? verdicts(found, view(), data, clearFilters) : []));
    turnTo(0);
  }

  function sortBy(th) {
    const falling = th.hasAttribute("aria-sort")
      ? !sorting.falling
      : COLUMNS[th.dataset.key].falling;
    [sorting, isInSearchOrder] = [{ th, falling }, false];
    order = sortedRows(data, th.dataset.key, falling ? -1 : 1);
    filter();
  }

  function whole() {
    const all = Object.values(columns);
    return [all.map(({ key }) => key), ...rows.map((row) => all.map(({ at }) => at(row)))];
  }

  const wholeKey = () => [
    ["column", "meaning"],
    ...Object.keys(columns).map((key) => [key, data.about.meanings[key]]),
  ];

  function copyOut(lines, n, noun) {
    byId("copied").textContent = copy(lines)
      ? `Copied ${counted(n, noun)}.`
      : "This browser did not allow copying.";
  }

  // Paper gets what the search found, or else the selected genes that pass the filters.
  function fillForPrint() {
    const selected = rows.filter(columns.selected.at);
    const isSearch = byId("search").value.trim() !== "";
    const [wanted, kind] =
      isSearch || !selected.length ? [rows, "row"] : [selected, "selected row"];
    const page = wanted.slice(0, isSearch || selected.length ? MOST_PRINTED : PAGE);
    const chosen = filters
      .map(({ value }) => value)
      .filter(Boolean)
      .join(", ");
    const all =
      counted(wanted.length, kind) +
      (isSearch ? " of the search" : "") +
      (chosen ? ` (${chosen})` : "");
    const nLeft = wanted.length - page.length;
    byId("printed").textContent = nLeft
      ? `The first ${page.length} of ${all}; ${nLeft.toLocaleString("en")} are left out, and are in genes.tsv.`
      : `All ${all}.`;
    fill(page);
    document.querySelector("main").append(byId("table")); // last, since it may take many sheets
  }

  for (const select of filters) {
    select.append(
      ...columns[select.dataset.filter].texts.filter(Boolean).map((name) => new Option(name, name)),
    );
    select.hidden = false;
  }
  for (const key of keys) {
    // With a real button in it, Chromium does not repeat the heading on each printed page.
    const title = element("span", { role: "button", tabIndex: 0 }, COLUMNS[key].title);
    const th = element("th", { className: classOf(key), onclick: () => sortBy(th) }, title);
    th.onkeydown = (event) => ![" ", "Enter"].includes(event.key) || (sortBy(th), false);
    th.dataset.key = key;
    table.tHead.rows[0].append(th);
  }
  sortBy(table.querySelector("[data-key=rank]"));
  byId("column-key").append(...keyTo(keys, data));
  for (const control of [...filters, byId("only-selected")]) control.oninput = filter;
  byId("search").oninput = () => {
    isInSearchOrder = byId("search").value.trim() !== "";
    filter();
  };
  for (const link of document.querySelectorAll("[data-members]"))
    link.onclick = () => keepSet(link);
  byId("leave-set").onclick = () => keepSet(null);
  byId("previous").onclick = () => turnTo(start - PAGE);
  byId("next").onclick = () => turnTo(start + PAGE);
  byId("save-tsv").onclick = () => save("genes_filtered.tsv", new Blob([asTsv(whole())]));
  byId("save-key").onclick = () => save("genes_key.tsv", new Blob([asTsv(wholeKey())]));
  byId("save-xlsx").onclick = async () =>
    save("genes_filtered.xlsx", await asXlsx({ genes: whole(), key: wholeKey() }));
  byId("copy-table").onclick = () => copyOut(whole(), rows.length, "row");
  byId("copy-names").onclick = () => {
    const names = [...new Set(rows.map((row) => valueAt(data, "symbol", row)))];
    copyOut(
      names.map((name) => [name]),
      names.length,
      "name",
    );
  };
  addEventListener("resize", fit);
  addEventListener("beforeprint", fillForPrint);
  addEventListener("afterprint", () => {
    (byId("sets") ?? byId("genes")).after(byId("table"));
    turnTo(start);
  });
}
