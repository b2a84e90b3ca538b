// Users' text reaches the page as text nodes alone, so it is never read as markup.

const LONG_WORD = /\S{15}/;
const byId = (id) => document.getElementById(id);
const isBlank = (value) => value === null || value === "";
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const linkButton = (text, onclick) => element("button", { className: "link", onclick }, text);

// A long word may break anywhere. Short ones may not, or a table would squeeze their columns.
function markLongCells(table) {
  for (const td of table.querySelectorAll("td"))
    td.classList.toggle("long", LONG_WORD.test(td.textContent));
}

// A table that is too wide for its place shows each row as a card.
function fitTables() {
  for (const table of document.querySelectorAll(".cards")) {
    markLongCells(table);
    table.classList.remove("stacked");
    table.classList.toggle(
      "stacked",
      innerWidth < 560 || table.offsetWidth > table.parentNode.clientWidth,
    );
  }
}

fitTables();
addEventListener("resize", fitTables);
