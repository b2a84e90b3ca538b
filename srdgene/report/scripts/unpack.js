// The page's data, as packing.py and gene_data.py wrote it.
// Users' text reaches the page through textContent alone, so it is never read as markup.

const byId = (id) => document.getElementById(id);
const isBlank = (value) => value === null || value === "";
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const linkButton = (text, onclick) => element("button", { className: "link", onclick }, text);
const piped = (content, stream) => new Response(new Blob(content).stream().pipeThrough(stream));

async function unpackPart(template) {
  const text = atob(template.content.textContent);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const response = piped([packed], new DecompressionStream("deflate"));
  const name = template.dataset.part;
  if (name.endsWith(".json")) return [name.slice(0, -5), await response.json()];
  const bytes = new Uint8Array(await response.arrayBuffer());
  if (bytes[0] === 1) return [name, bytes.subarray(1)];
  const numbers = new Uint32Array((bytes.length - 1) / bytes[0]);
  for (let plane = 0, at = 1; plane < bytes[0]; plane++) {
    for (let place = 0; place < numbers.length; place++) numbers[place] |= bytes[at++] << (8 * plane);
  }
  return [name, numbers];
}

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
    return { place, values: Array.from(levels, (level) => (level ? low + (span * (level - 1)) / 254 : null)) };
  };
}

async function unpack() {
  const templates = [...document.querySelectorAll("template[data-part]")];
  const parts = Object.fromEntries(await Promise.all(templates.map(unpackPart)));
  const columns = parts.columns.map((column) => {
    const codes = parts[`column ${column.key}`];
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
