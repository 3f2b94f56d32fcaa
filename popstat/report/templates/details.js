// What the explorer says about a selected edge, position or block. Users' names only ever become text nodes.

const SHOWN_ROWS = 5;
const FEW_BITS = 0.01; // an edge that adds less is all but idle
const ORDINALS = ["first", "second", "third", "fourth", "fifth"];
const LOCAL_COLUMNS = {
  node: "This stands for any node of any program. The other circles are its relatives.",
  parent: "This is the function that takes the node as an argument.",
  grandparent: "This is the parent of the node's parent.",
  ancestor3: "This is the ancestor three levels above the node.",
  ancestor4: "This is the ancestor four levels above the node.",
  sibling: "This is the argument just to the left of the node.",
  uncle: "This is the argument next to the node's parent: on its left if there is one, and otherwise on its right.",
  cousin: "This is the first argument of an uncle on the left.",
  slot: "The slot says which argument of its parent the node is. Slot 0 is the first.",
  depth: "The depth says how many levels below the root the node is.",
};

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const styled = (className, made) => Object.assign(made, { className });
const paragraph = (...sentences) => element("p", sentences.filter(Boolean).join(" "));
const aside = (...sentences) => styled("quiet", paragraph(...sentences));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const inBits = (bits) => (bits < 0.001 ? "under 0.001 bits" : counted(Number(bits.toFixed(bits < 0.1 ? 3 : 2)), "bit"));

// A button that makes these changes to the explorer's state.
const buttonFor = (label, changes) => Object.assign(element("button", label), { value: JSON.stringify(changes) });

function tableOf(heads, rows) {
  const cell = (text) => styled(String(text).length > 20 ? "long" : "", element("td", text));
  const head = element("tr", ...heads.map((name) => element("th", name)));
  return styled("scroll", element("div", element("table", head, ...rows.map((row) => element("tr", ...row.map(cell))))));
}

function exampleOf(introduction, { program, nodes }) {
  const words = [...wordsOf(program)].map(({ text, node }) => (node && nodes.includes(node) ? element("mark", text) : text));
  const code = element("code");
  for (const word of words) code.append(word);
  return element("p", `${introduction}: `, code);
}

// The programs that were counted, such as "the 200 programs of generation 5".
function sourceOf({ sample, generation }) {
  const size = programsOf(sample).length;
  const programs = size < sample.population ? `a sample of ${size} of the` : "the";
  const nearest = sample.generation === generation ? "" : " (the nearest generation whose programs this page holds)";
  return `${programs} ${counted(sample.population, "program")} of generation ${sample.generation}${nearest}`;
}

function meaningOf({ view, sample, generations, held }) {
  return [
    view.meaning,
    !sample && "The picture has only the edges that at least half of the runs share, each with its mean strength.",
    held > generations.length && `To stay small, this page holds ${generations.length} of the ${held} generations.`,
  ].filter(Boolean).join(" ");
}

// What stands in place of the details while nothing is selected. `lost` was selected in another network.
function invitation({ edges }, lost, hasAnyEdge) {
  const empty = "This network has no edges. Either no two positions clearly go together, or too few programs differ to tell. "
    + (hasAnyEdge ? "Try another generation, run or view." : "No other network here has any either. A larger population shows weaker edges.");
  const hint = "Click or tap an edge or a circle to see the symbols behind it. You can also use the lists above, or the arrow keys on the picture.";
  return [paragraph(lost && `This network has no ${lost}.`, edges.length ? hint : empty)];
}

// The symbols in the columns: for two, the pairs that tell most, and for one, the commonest.
function symbolsOf(scene, columns) {
  const { view, sample } = scene;
  if (!sample) return [paragraph("Each run has its own symbols here. Choose a single run to see them.")];
  const found = combinations(rowsOf(view, columns, sample)), isPair = columns.length === 2;
  if (!found.length) return [paragraph(`None of ${sourceOf(scene)} reaches this far.`)];
  const weight = ({ count, expected }) => (isPair ? count * Math.log(count / expected) : count);
  const top = found.toSorted((a, b) => weight(b) - weight(a)).slice(0, SHOWN_ROWS);
  const heads = [...columns.map((column) => view.columns[column]), "count", ...(isPair ? ["by chance"] : [])];
  const cells = top.map(({ states, count, expected }) => [...states, count, ...(isPair ? [expected.toFixed(1)] : [])]);
  const hasState = (pattern) => top.some(({ states }) => states.some((state) => pattern.test(state)));
  return [
    tableOf(heads, cells),
    aside(
      `The counts are from ${sourceOf(scene)}.`,
      isPair && "“By chance” is the count if the two were independent, and the pairs that most exceed it come first.",
      view.isConditional && (view.isPositional ? "Copies of a program count once." : "Every node counts, but copies of a program count once."),
      hasState(/^absent$/) && "“Absent” means that the program has no node there.",
      hasState(/^arity \d+$/) && "The arity is the number of arguments.",
    ),
    exampleOf("The smallest program that fits the first row", top[0]),
  ];
}

// A network's strength is conditional, and the table's counts are not. So both are given.
function strengthOf({ view, sample }, edge) {
  const pairs = sample ? combinations(rowsOf(view, edge.ends, sample)) : [];
  const alone = pairs.length ? mutualBits(pairs) : null;
  return paragraph(
    `This edge adds ${inBits(edge.bits)} to what the network's other edges tell.`,
    alone !== null && `Taken alone, as in the table below, its two ends share ${inBits(alone)}.`,
    edge.bits < FEW_BITS && alone > 10 * FEW_BITS && "So they may well go together, but other edges already account for that.",
  );
}

function edgeDetail(scene, edge) {
  return [
    element("h3", edge.name),
    paragraph(`Relation: ${edge.relation.name}.`, edge.relation.tested),
    strengthOf(scene, edge),
    aside(
      "Bits measure how much one symbol tells about another (their mutual information).",
      "One bit settles a choice between two equally likely symbols. A small sample shows some bits by chance.",
    ),
    ...symbolsOf(scene, edge.ends),
  ];
}

function routeTo(position) {
  const slots = position.split(".").slice(1).map(Number);
  const steps = slots.map((slot) => (slot in ORDINALS ? `the ${ORDINALS[slot]} argument` : `argument number ${slot + 1}`));
  return steps.length ? `From the root, go to ${steps.join(", then to ")}.` : "This is the root.";
}

function positionDetail(scene, column) {
  const name = scene.view.columns[column];
  const edges = scene.edges.filter((edge) => edge.ends.includes(column));
  const buttons = edges.map((edge) => buttonFor(edge.label, { chosen: edge.id }));
  return [
    element("h3", name),
    paragraph(scene.view.isPositional ? routeTo(name) : LOCAL_COLUMNS[name], `It has ${edges.length ? counted(edges.length, "edge") : "no edges"}.`),
    element("div", ...buttons),
    ...symbolsOf(scene, [column]),
  ];
}

// Where the block stands in this generation, which the picture shows, and an example of it.
function placesOf(scene, block, positions) {
  const stored = block.example ? [element("p", "A program from the study that has it: ", element("code", block.example))] : [];
  if (!block.fragments.length) return stored;
  if (!scene.sample) return [paragraph("Choose a single run to see where the block stands in the tree."), ...stored];
  const { carriers, starts } = copiesOf(block, scene.sample);
  if (!carriers.length) return [paragraph(`It is in none of ${sourceOf(scene)}.`), ...stored];
  const outside = [...starts.keys()].filter((position) => !positions.columns.includes(position)).length;
  return [
    paragraph(
      `It is in ${carriers.length} of ${sourceOf(scene)}.`,
      outside < starts.size && "The discs show where it starts, and a larger disc means more programs.",
      outside > 0 && `It starts at ${counted(outside, "position")} that the picture does not reach.`,
    ),
    exampleOf("The smallest of them", carriers[0]),
  ];
}

function blockDetail(scene, block, positions) {
  const { peak } = block, isAway = peak && (peak.run !== scene.run || peak.generation !== scene.generation);
  return [
    element("h3", element("code", block.text)),
    ...placesOf(scene, block, positions),
    ...(isAway ? [buttonFor(`Go to ${peak.run}, generation ${peak.generation}, where it is commonest`, peak)] : []),
    element("h4", "Over the whole study"),
    paragraph(...block.sentences),
    aside("A building block is a small piece of program that may lower the error. It is written in Lisp, and _ stands for any subtree."),
  ];
}
