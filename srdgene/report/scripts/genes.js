// The genes' names, rows and values, as gene_data.py wrote them.

function decimal(code) {
  return code ? Number(`${code & 1024 ? "-" : ""}${code & 1023}e${(code >> 11) - 400}`) : null;
}

// Gives a gene's values, with null for a missing one; or nothing, if the page does not hold them.
function levelled(parts, name) {
  const places = new Map();
  let gene = 0;
  parts[`${name} genes`]?.forEach((step, place) => places.set((gene += step), place));
  const ranges = new Float32Array(Uint32Array.from(parts[`${name} ranges`] ?? []).buffer);
  return (gene) => {
    if (!places.has(gene)) return null;
    const [place, n] = [places.get(gene), parts[name].length / places.size];
    const [low, span] = ranges.subarray(2 * place);
    const levels = parts[name].subarray(place * n, (place + 1) * n);
    return {
      place,
      values: Array.from(levels, (level) => (level ? low + (span * (level - 1)) / 254 : null)),
    };
  };
}

async function unpack() {
  const parts = await unpackParts();
  const columns = parts.columns.map((column, place) => {
    const codes = parts[`column ${place}`];
    const at = {
      name: (row) => parts.names[column.key][parts.genes[row]],
      text: (row) => column.texts[codes[row]],
      decimal: (row) => decimal(codes[row]),
      whole: (row) => codes[row],
      flag: (row) => codes[row] === 1,
    }[column.kind];
    return [column.key, { ...column, at }];
  });
  return {
    ...parts,
    columns: Object.fromEntries(columns),
    summariesOf: levelled(parts, "summaries"),
    dotsOf: levelled(parts, "dots"),
    nameOf: (gene) => parts.names.symbol[gene] || parts.names.gene[gene],
  };
}
