// Which genes a search asks for, and which it finds.

const CONJUNCTION = /^(and|or|&)$/i;
const keyOf = (name) =>
  name
    .trim()
    .toLowerCase()
    .replace(/^(ens[a-z]*\d{11}|[a-z]{1,2}_?\d{5,})\.\d+$/, "$1");

// Gives a function from a key to the genes that have it. `keysOf` gives those of one gene.
function indexBy(nGenes, keysOf) {
  const index = new Map();
  for (let gene = 0; gene < nGenes; gene++) {
    for (const key of new Set(keysOf(gene).map(keyOf))) {
      if (key) index.get(key)?.push(gene) ?? index.set(key, [gene]);
    }
  }
  return (name) => index.get(keyOf(name)) ?? [];
}

// Gives a function from a query to `asked`, what was found for each name in it, and `genes`, all
// hits in order. A name has its `own` genes, or else those `described` with it as a word.
function searcher({ names: { gene: ids, symbol, accession, gene_name }, synonyms }) {
  const named = indexBy(ids.length, (gene) => [
    ...[symbol, ids, accession].flatMap((names) => [
      names[gene],
      ...names[gene].split(/\/\/+|[,;]/),
    ]),
    ...synonyms[gene].split(" "),
  ]);
  const isName = (name) => named(name).length > 0;
  const texts = ids.map((id, gene) =>
    [symbol[gene] || id, id, accession[gene], gene_name[gene]].join("\n").toLowerCase(),
  );
  let withWord; // made when first needed

  function lookUp(name) {
    if (isName(name)) return { own: named(name), described: [] };
    withWord ??= indexBy(ids.length, (gene) => gene_name[gene].split(/[\s,;()]+/));
    return { own: [], described: withWord(name) };
  }

  function mentioning(words) {
    const lower = words.map((word) => word.toLowerCase());
    const genes = [...texts.keys()].filter((gene) =>
      lower.every((word) => texts[gene].includes(word)),
    );
    return [...genes.filter((gene) => texts[gene].startsWith(lower[0])), ...genes];
  }

  // Without the quotes, brackets and stops of the sentence or the program that it was copied from.
  const bare = (name) =>
    isName(name) ? name.trim() : name.replace(/^[\s"'“‘[(]+|[\s"'”’\]).:!?]+$/g, "");
  const split = (phrase, at) => phrase.split(at).map(bare).filter(Boolean);
  const wordsOf = (phrase) => split(phrase, /[\s,;]+/).filter((word) => !CONJUNCTION.test(word));
  const listOf = (query) =>
    split(query, /[\n\t,;]/).flatMap((part) => (isName(part) ? [part] : wordsOf(part)));

  function read(query) {
    const words = isName(query) ? [query] : wordsOf(query);
    if (words.length < 2) {
      const name = words[0] ?? query;
      return { names: [name], mentions: mentioning([name]) };
    }
    // Several words are a phrase if some are no names, and together they describe a gene.
    const isList = /[\n\t]/.test(query) || words.every(isName);
    const mentions = isList ? [] : mentioning(words);
    return { names: mentions.length ? [] : listOf(query), mentions };
  }

  return (query) => {
    const { names, mentions } = read(query);
    const asked = new Map(names.map((name) => [name, lookUp(name)]));
    const hits = [...asked.values()].flatMap(({ own, described }) => [...own, ...described]);
    return { asked, genes: new Set([...hits, ...mentions]) };
  };
}
