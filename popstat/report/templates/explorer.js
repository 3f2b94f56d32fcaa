// One state (run, view, generation, chosen) decides both the controls and the picture, so they cannot disagree.

const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const DETAIL_IN_SIGHT = 240; // pixels of it, after a selection
const explorer = document.getElementById("explorer"), detail = document.getElementById("detail");
const control = (name) => explorer.querySelector(`[name=${name}]`);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const outline = await unpack(PACKED.outline);
const runs = new Map(PACKED.runs.map((run) => [run.name, run]));
const opening = { ...outline.opening, chosen: "" };
let state = opening, scene;
let steppedControl = ""; // the one on which an arrow key is down

function nearest(items, distance) {
  return items.reduce((best, item) => (distance(item) <= distance(best) ? item : best), items[0]);
}

async function sceneOf(state) {
  const run = runs.get(state.run), view = outline.views[state.view];
  run.unpacked ??= Promise.all([unpack(run.networks), run.samples ? unpack(run.samples) : []]);
  const [{ generations, held, views }, samples] = await run.unpacked;
  const wanted = state.generation === "last" ? generations.at(-1) : state.generation;
  const generation = nearest(generations, (shown) => Math.abs(shown - wanted));
  const frame = generations.indexOf(generation), { steps, millibits } = views[state.view];
  let pair = 0;
  const edges = steps[frame].map((step, k) => {
    pair += step;
    const ends = [Math.floor(pair / view.columns.length), pair % view.columns.length].sort((a, b) => a - b);
    const relation = view.relations[view.relationOf[pair]], bits = millibits[frame][k] / 1000;
    const name = ends.map((end) => view.columns[end]).join(" and ");
    return { id: `edge ${name}`, label: `${name}: ${relation.name}, adds ${inBits(bits)}`, name, ends, relation, bits };
  });
  edges.sort((a, b) => b.bits - a.bits);
  const sample = nearest(samples, (sample) => Math.abs(sample.generation - generation));
  return { run: run.name, view, generations, held, generation, frame, edges, sample };
}

// Everything that can be selected, by kind.
function choicesOf(scene) {
  return {
    edges: scene.edges.map((edge) => ({ ...edge, detail: () => edgeDetail(scene, edge) })),
    positions: scene.view.columns.map((label, column) => (
      { id: `position ${label}`, label, column, detail: () => positionDetail(scene, column) }
    )),
    blocks: outline.blocks.map((block) => (
      { id: `block ${block.text}`, label: block.label, block, detail: () => blockDetail(scene, block, outline.positions) }
    )),
  };
}

function showControls({ edges, positions, blocks }, chosen) {
  const { generations, generation, frame } = scene;
  control("run").value = state.run;
  control("view").value = state.view;
  Object.assign(control("frame"), { max: generations.length - 1, value: frame, ariaValueText: generation });
  control("state").value = `generation ${generation}: ${counted(edges.length, "edge")}`;
  document.getElementById("meaning").textContent = meaningOf(scene);
  const options = (items) => items.map((item) => new Option(item.label, item.id));
  const group = (label, items) => (items.length ? [Object.assign(element("optgroup", ...options(items)), { label })] : []);
  control("chosen").replaceChildren(new Option("none", ""), ...group("Edges, strongest first", edges), ...group("Positions", positions));
  control("block").replaceChildren(new Option("none", ""), ...options(blocks));
  control("block").parentElement.hidden = !blocks.length;
  control(chosen?.block ? "block" : "chosen").value = chosen?.id ?? "";
}

async function show(changes) {
  const asked = (state = { ...state, ...changes }), made = await sceneOf(asked);
  if (asked !== state) return; // a later choice overtook this one
  scene = made;
  const choices = choicesOf(scene), chosen = Object.values(choices).flat().find((item) => item.id === state.chosen);
  showControls(choices, chosen);
  drawNetwork(scene, chosen, outline.positions);
  detail.replaceChildren(...(chosen?.detail() ?? invitation(scene, state.chosen, outline.hasAnyEdge)));
}

async function choose(changes) {
  const shown = show(changes);
  putInAddress(state, steppedControl);
  await shown;
  if (!changes.chosen) return;
  const { top, bottom } = detail.getBoundingClientRect(); // on a phone it is often below the screen
  scrollBy(0, Math.max(0, Math.min(bottom, top + DETAIL_IN_SIGHT) - innerHeight));
}

function showAddress() {
  const { run, view, generation, chosen = "" } = choiceInAddress();
  if (!runs.has(run) || !Object.hasOwn(outline.views, view)) return show(opening);
  return show({ run, view, generation: /^-?\d+$/.test(generation) ? Number(generation) : "last", chosen });
}

function step(event) {
  if (event.key === "Escape") return choose({ chosen: "" });
  if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const ids = [...control("chosen").options].map((option) => option.value);
  const place = Math.max(ids.indexOf(state.chosen), 0) + STEPS[event.key];
  choose({ chosen: ids.at(place % ids.length) });
}

control("run").append(...PACKED.runs.map(({ name, label }) => new Option(label ?? name, name)));
control("view").append(...Object.keys(outline.views).map((name) => new Option(name)));
for (const [name, key] of Object.entries({ run: "run", view: "view", chosen: "chosen", block: "chosen" })) {
  control(name).addEventListener("change", (event) => choose({ [key]: event.target.value }));
}
control("frame").addEventListener("input", (event) => show({ generation: scene.generations[event.target.value] }));
control("frame").addEventListener("change", () => choose({}));
explorer.addEventListener("keydown", ({ key, target }) => (steppedControl = key in STEPS ? target.name ?? target.id : ""), true);
for (const type of ["keyup", "pointerdown"]) explorer.addEventListener(type, () => (steppedControl = ""), true);
network.addEventListener("click", (event) => choose({ chosen: hit(event) }));
network.addEventListener("keydown", step);
detail.addEventListener("click", (event) => {
  if (!event.target.matches("button")) return;
  choose(JSON.parse(event.target.value));
  network.focus({ preventScroll: true }); // the button is about to go
});
addEventListener("popstate", showAddress);
document.getElementById("still").hidden = true;
document.getElementById("live").hidden = false;
await showAddress();
scrollToLinked(document.getElementById("live"));
// The picture is drawn in the screen's pixels, so it is drawn again when the window changes or a fold opens.
new ResizeObserver(() => {
  if (network.clientWidth && network.clientWidth !== network.viewBox.baseVal.width) requestAnimationFrame(() => show({}));
}).observe(explorer);
