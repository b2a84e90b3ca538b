unpackParts().then(showFigures);
