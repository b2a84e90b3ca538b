// The page's data, as packing.py wrote it.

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
    for (let place = 0; place < numbers.length; place++)
      numbers[place] |= bytes[at++] << (8 * plane);
  }
  return [name, numbers];
}

async function unpackParts() {
  const templates = [...document.querySelectorAll("template[data-part]")];
  return Object.fromEntries(await Promise.all(templates.map(unpackPart)));
}
