// The explorer's picture: a network on its tree, with the selected edge, position or block marked.

const MARGIN = 28; // pixels around the tree
const REACH = 24; // how far from an edge or a position a click still selects it
const FOLDED_WIDTH = 640; // of a picture that is out of sight, and so has no width, but may be printed
const ALWAYS_NAMED = ["r", "r.0", "r.1", "r.0.1"]; // the positions that the text gives as examples
const network = document.getElementById("network");

function shape(tag, attributes, text) {
  const made = document.createElementNS(network.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(text ?? "");
  return made;
}

function selectable(made, id, label, isChosen) {
  made.dataset.id = id;
  made.classList.toggle("chosen", Boolean(isChosen));
  made.append(shape("title", {}, label));
  return made;
}

function arcOf(edge, points, width, height) {
  const [[x1, y1], [x2, y2]] = edge.ends.map((end) => points[end]).sort((a, b) => a[0] - b[0]);
  const sag = edge.relation.name === "parent" ? 0 : 0.2; // or an edge would hide behind the tree
  const pull = Math.min((y1 + y2) / 2 + sag * (x2 - x1), height + MARGIN / 2); // the curve stays inside
  const d = `M${x1} ${y1}Q${(x1 + x2) / 2 - sag * (y2 - y1)} ${pull} ${x2} ${y2}`;
  const thickness = 1.2 + Math.min(4, width / 160) * Math.sqrt(edge.bits);
  return shape("path", { d, stroke: edge.relation.colour, "stroke-width": thickness });
}

// A disc at each position where the block starts. Its area grows with the share of programs that have it there.
function discsOf(block, { sample }, tree, points) {
  const { starts, size } = sample ? copiesOf(block, sample) : { starts: new Map() };
  return tree.columns.flatMap((name, column) => {
    if (!starts.has(name)) return [];
    const [cx, cy] = points[column];
    return shape("circle", { class: "copies", cx, cy, r: 7 + 14 * Math.sqrt(starts.get(name) / size) });
  });
}

// A block is shown on the tree of `positions`, even from a view that has another tree.
function drawNetwork(scene, chosen, positions) {
  const isElsewhere = chosen?.block && !scene.view.isPositional;
  const [tree, edges] = isElsewhere ? [positions, []] : [scene.view, scene.edges];
  const width = network.clientWidth || FOLDED_WIDTH, height = Math.min(0.75 * width, 340);
  const points = tree.places.map(([x, y]) => [MARGIN / 2 + x * (width - MARGIN), MARGIN + y * (height - 2 * MARGIN)]);
  const radius = Math.max(3, Math.min(6, width / points.length / 1.5));
  const isChosen = (column) => column === chosen?.column || chosen?.ends?.includes(column);
  const branches = tree.parents.flatMap((parent, column) => {
    if (parent === null) return [];
    const [x1, y1] = points[parent], [x2, y2] = points[column];
    return shape("line", { x1, y1, x2, y2 });
  });
  const arcs = edges.map((edge) => (
    selectable(arcOf(edge, points, width, height), edge.id, edge.label, edge.id === chosen?.id || edge.ends.includes(chosen?.column))
  ));
  const dots = points.map(([cx, cy], column) => {
    const dot = shape("circle", { cx, cy, r: radius }), name = tree.columns[column];
    return isElsewhere ? dot : selectable(dot, `position ${name}`, name, isChosen(column));
  });
  const names = tree.columns.flatMap((name, column) => {
    const isNamed = !tree.isPositional || (chosen && !chosen.block ? isChosen(column) : ALWAYS_NAMED.includes(name));
    if (!isNamed) return [];
    const [x, y] = points[column], half = 4 * name.length;
    const isBelow = tree.isPositional && column === chosen?.ends?.[1]; // so that two names never collide
    return shape("text", { x: Math.min(Math.max(x, half), width - half), y: isBelow ? y + 21 : y - 11 }, name);
  });
  const discs = chosen?.block ? discsOf(chosen.block, scene, tree, points) : [];
  network.setAttribute("viewBox", `0 0 ${width} ${height}`); // with which it shrinks to fit a printed page
  network.classList.toggle("faded", Boolean(chosen));
  network.replaceChildren(...branches, ...arcs.reverse(), ...discs, ...dots, ...names);
}

// A finger is wider than an edge, so a click that hits nothing takes what is nearest.
function hit(event) {
  if (event.target.dataset.id) return event.target.dataset.id;
  const box = network.getBoundingClientRect();
  const marks = [...network.querySelectorAll("[data-id]")].map((mark) => {
    const length = mark.getTotalLength(), count = Math.ceil(length / 8) + 1;
    const points = Array.from({ length: count }, (_, k) => mark.getPointAtLength((length * (k + 0.5)) / count));
    const gaps = points.map(({ x, y }) => Math.hypot(box.left + x - event.clientX, box.top + y - event.clientY));
    return { id: mark.dataset.id, gap: Math.min(...gaps) };
  });
  const best = nearest(marks, (mark) => mark.gap);
  return best?.gap < REACH ? best.id : "";
}
