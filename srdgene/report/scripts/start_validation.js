unpackParts().then(showFigures);
document.querySelectorAll("table").forEach(markLongCells);
