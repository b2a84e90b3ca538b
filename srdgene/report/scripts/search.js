// What a search finds, and what it has to say of each gene that was asked for.

const MOST_VERDICT_NAMES = 60;
const keyOf = (name) =>
  name
    .trim()
    .toLowerCase()
    .replace(/^(ens[a-z]*\d{11}|[a-z]{1,2}_?\d{5,})\.\d+$/, "$1");

// Gives a function from a query to `asked`, the genes of each name, and `genes`, all hits in order.
function searcher({ gene: ids, symbol, accession, gene_name }) {
  const exact = new Map();
  for (const names of [symbol, ids, accession]) {
    names.forEach((name, gene) => {
      for (const key of new Set([name, ...name.split(/\/\/+|[,;]/)].map(keyOf))) {
        if (key) exact.get(key)?.push(gene) ?? exact.set(key, [gene]);
      }
    });
  }
  const texts = ids.map((id, gene) =>
    [symbol[gene] || id, id, accession[gene], gene_name[gene]].join("\n").toLowerCase(),
  );
  const named = (name) => exact.get(keyOf(name)) ?? [];

  function mentioning(phrase) {
    const words = phrase.toLowerCase().split(/[\s,]+/);
    const genes = [...texts.keys()].filter((gene) =>
      words.every((word) => texts[gene].includes(word)),
    );
    return [...genes.filter((gene) => texts[gene].startsWith(words[0])), ...genes];
  }

  return (query) => {
    const split = (phrase, at) =>
      phrase
        .split(at)
        .map((name) => name.replace(/^[\s"'[]+|[\s"'\]]+$/g, ""))
        .filter(Boolean);
    const words = split(query, /[\s,;]+/);
    const isWord = words.length < 2 || named(query).length > 0;
    // Several words are a list if each is a name, or if one is and they describe no gene together.
    const isList = !isWord && (/[\n\t]/.test(query) || words.every((word) => named(word).length));
    const mentions = isList ? [] : mentioning(query);
    let names = isWord ? [named(query).length ? query : (words[0] ?? query)] : [];
    if (!isWord && !mentions.length) {
      names = split(query, /[\n\t,;]/).flatMap((name) =>
        named(name).length ? [name] : split(name, /\s+/),
      );
    }
    const asked = new Map(names.map((name) => [name, named(name)]));
    return { asked, genes: new Set([...asked.values(), mentions].flat()) };
  };
}

// `shown` are the rows that the table now has.
function verdicts({ asked, genes }, shown, data, clearFilters) {
  const { selected, q_value } = data.columns;
  const visible = new Set(Array.from(shown, (row) => data.genes[row]));
  const wanted = new Set([...asked.values()].flat());
  const states = new Map();
  data.genes.forEach((gene, row) => {
    if (wanted.has(gene))
      states.set(
        gene,
        Math.max(states.get(gene) ?? 0, selected.at(row) ? 2 : Number(q_value.at(row) !== null)),
      );
  });
  let absent = data.about.isMostlyUnnamed
    ? "Not found, though it may be among the genes without a name"
    : "Not measured under this name";
  if (!data.about.hasAllGenes) absent = "Not on this page, which holds only the best ranked genes";
  const titles = [
    "Selected",
    "Measured, but not selected",
    "Measured, but not tested",
    absent,
    "Hidden by a filter",
  ];
  const lists = titles.map(() => []);
  for (const [name, own] of asked) {
    const state = Math.max(0, ...own.map((gene) => states.get(gene) ?? 0));
    lists[own.length ? 2 - state : 3].push(name);
    if (own.some((gene) => states.has(gene)) && !own.some((gene) => visible.has(gene)))
      lists[4].push(name);
  }
  const nHidden = [...genes].filter(
    (gene) => gene < data.positions.length && !visible.has(gene) && !wanted.has(gene),
  ).length;
  if (nHidden && !shown.length) lists[4].push(counted(nHidden, "gene"));
  const items = lists.map((names, kind) => {
    const more =
      names.length > MOST_VERDICT_NAMES ? ` and ${names.length - MOST_VERDICT_NAMES} more` : "";
    const title = element("b", {}, `${titles[kind]}${asked.size > 1 ? ` (${names.length})` : ""}:`);
    return element("li", {}, title, ` ${names.slice(0, MOST_VERDICT_NAMES).join(", ")}${more}. `);
  });
  items[4].append(linkButton("Clear the filters", clearFilters));
  if (!wanted.size && shown.length) items[3].append("The genes below have it in their names.");
  return items.filter((_, kind) => lists[kind].length);
}
