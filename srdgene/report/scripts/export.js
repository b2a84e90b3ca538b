// Taking things away: figures as files, and tables as files or through the clipboard.
// A table is a list of rows, of which the first holds the headings.

// As in tables.py: a spreadsheet would run these as formulas.
const FORMULA = /^(?![+-]?\d*\.?\d*$)[=+\-@\t\r]/;
const [SCREEN_DPI, PNG_DPI] = [96, 384];
const SHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE = "http://schemas.openxmlformats.org/package/2006";

const escaped = (words) =>
  words.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`).replace(/[\0-\b\v-\x1f]/g, " ");

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name.replace(/[^\p{L}\p{N}.+-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function saveSvg(name, svg) {
  save(
    `${name}.svg`,
    new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }),
  );
}

async function savePng(name, svg) {
  const image = element("img", {
    src: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`,
  });
  await image.decode();
  const zoom = PNG_DPI / SCREEN_DPI;
  const canvas = element("canvas", { width: zoom * image.width, height: zoom * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob(async (png) => save(`${name}.png`, await withResolution(png)));
}

// A canvas states none, and journals ask for it. PNG has it in a chunk after its header, in dots
// a metre, and with the CRC that gzip too ends with.
async function withResolution(png) {
  const long = (number) => Uint8Array.of(number >>> 24, number >>> 16, number >>> 8, number);
  const perMetre = long(Math.round(PNG_DPI / 0.0254));
  const chunk = ["pHYs", perMetre, perMetre, Uint8Array.of(1)];
  const gzip = new Uint8Array(await piped(chunk, new CompressionStream("gzip")).arrayBuffer());
  const [header, rest] = [png.slice(0, 33), png.slice(33)];
  return new Blob([header, long(9), ...chunk, gzip.slice(-8, -4).reverse(), rest], {
    type: png.type,
  });
}

function asTsv(table) {
  const cell = (value) => {
    if (typeof value === "boolean") return value ? "True" : "False";
    if (typeof value !== "string") return value ?? "";
    const safe = FORMULA.test(value) ? `'${value}` : value;
    return /["\t\n\r]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  return table.map((row) => `${row.map(cell).join("\t")}\n`).join("");
}

// Spreadsheets take this form from the clipboard, and its class keeps MARCH1 from becoming a date.
function asHtml(table) {
  const cell = (value) =>
    typeof value === "string"
      ? `<td class=t>${escaped(value.replace(FORMULA, "'$&"))}`
      : `<td>${value ?? ""}`;
  const rows = table.map((row) => `<tr>${row.map(cell).join("")}`);
  return `<meta charset="utf-8"><style>.t{mso-number-format:"\\@"}</style><table>${rows.join("")}</table>`;
}

function copy(table) {
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", asTsv(table));
    event.clipboardData.setData("text/html", asHtml(table));
    event.preventDefault();
  };
  const isCopied = document.execCommand("copy"); // navigator.clipboard is absent on plain http
  document.oncopy = null;
  return isCopied;
}

// `sheets` has a table for each name.
function asXlsx(sheets) {
  const cell = (value) => {
    if (isBlank(value)) return "<c/>";
    if (typeof value === "string") return `<c t="inlineStr"><is><t>${escaped(value)}</t></is></c>`;
    return `<c${typeof value === "boolean" ? ' t="b"' : ""}><v>${Number(value)}</v></c>`;
  };
  const links = (type, targets) =>
    `<Relationships xmlns="${PACKAGE}/relationships">` +
    targets
      .map((to, n) => `<Relationship Id="rId${n}" Type="${OFFICE}/${type}" Target="${to}"/>`)
      .join("") +
    "</Relationships>";
  const typed = (part, type) =>
    `<Override PartName="/xl/${part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  const worksheet = (table) => {
    const rows = table.map((row, n) => `<row r="${n + 1}">${row.map(cell).join("")}</row>`);
    return `<worksheet xmlns="${SHEET}"><sheetData>${rows.join("")}</sheetData></worksheet>`;
  };
  const names = Object.keys(sheets);
  const parts = names.map((_, n) => `worksheets/sheet${n + 1}`);
  const tabs = names.map((name, n) => `<sheet name="${name}" sheetId="${n + 1}" r:id="rId${n}"/>`);
  return zipped({
    "[Content_Types].xml":
      `<Types xmlns="${PACKAGE}/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
      `${typed("workbook", "sheet.main")}${parts.map((part) => typed(part, "worksheet")).join("")}</Types>`,
    "_rels/.rels": links("officeDocument", ["xl/workbook.xml"]),
    "xl/workbook.xml": `<workbook xmlns="${SHEET}" xmlns:r="${OFFICE}"><sheets>${tabs.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": links(
      "worksheet",
      parts.map((part) => `${part}.xml`),
    ),
    ...Object.fromEntries(names.map((name, n) => [`xl/${parts[n]}.xml`, worksheet(sheets[name])])),
  });
}

// A gzip stream has what a zip entry needs: 10 bytes of header, the data, its CRC and its size.
async function zipped(files) {
  const words = (...numbers) => Uint16Array.from(numbers);
  const long = (number) => words(number & 0xffff, number >>> 16);
  let [entries, directory] = [new Blob(), new Blob()];
  for (const [name, content] of Object.entries(files)) {
    const gzip = await piped([content], new CompressionStream("gzip")).blob();
    const shared = [
      words(20, 0, 8, 0, 33),
      gzip.slice(-8, -4),
      long(gzip.size - 18),
      gzip.slice(-4),
      words(name.length, 0),
    ];
    directory = new Blob([
      directory,
      "PK\x01\x02",
      words(20),
      ...shared,
      words(0, 0, 0, 0, 0),
      long(entries.size),
      name,
    ]);
    entries = new Blob([entries, "PK\x03\x04", ...shared, name, gzip.slice(10, -8)]);
  }
  const n = Object.keys(files).length;
  return new Blob([
    entries,
    directory,
    "PK\x05\x06",
    words(0, 0, n, n),
    long(directory.size),
    long(entries.size),
    words(0),
  ]);
}
