// Taking things away: figures as files, and tables as files or through the clipboard.
// A table is a list of rows, of which the first holds the headings.

// As in tables.py: a spreadsheet would run these as formulas.
const FORMULA = /^(?![+-]?\d*\.?\d*$)[=+\-@\t\r]/;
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
  const canvas = element("canvas", { width: 4 * image.width, height: 4 * image.height }); // over 300 dots an inch
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => save(`${name}.png`, blob));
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

function asXlsx(table) {
  const cell = (value) => {
    if (isBlank(value)) return "<c/>";
    if (typeof value === "string") return `<c t="inlineStr"><is><t>${escaped(value)}</t></is></c>`;
    return `<c${typeof value === "boolean" ? ' t="b"' : ""}><v>${Number(value)}</v></c>`;
  };
  const link = (type, target) =>
    `<Relationships xmlns="${PACKAGE}/relationships"><Relationship Id="rId1" Type="${OFFICE}/${type}" Target="${target}"/></Relationships>`;
  const typed = (part, type) =>
    `<Override PartName="/xl/${part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  const rows = table.map((row, n) => `<row r="${n + 1}">${row.map(cell).join("")}</row>`);
  return zipped({
    "[Content_Types].xml":
      `<Types xmlns="${PACKAGE}/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
      `${typed("workbook", "sheet.main")}${typed("worksheets/sheet1", "worksheet")}</Types>`,
    "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml": `<workbook xmlns="${SHEET}" xmlns:r="${OFFICE}"><sheets><sheet name="genes" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
    "xl/worksheets/sheet1.xml": `<worksheet xmlns="${SHEET}"><sheetData>${rows.join("")}</sheetData></worksheet>`,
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
